import BeaconContract
import BeaconRegistry
import HTTPServer
import RestRouting

extension V1Handlers {
  static let surveys = [
    Handler(API.Surveys.report) { call, path in
      try await offloaded {
        try await call.tagged(call.registry.surveyReport(of: path.venue, in: call.snapshot()))
      }
    },
    Handler(API.Surveys.coverage) { call, path in
      try await offloaded {
        try await call.tagged(call.registry.coverage(of: path, in: call.snapshot()))
      }
    },
    Handler(API.Surveys.model) { call, path in
      let snapshot = try await call.snapshot()
      let tag = "\"\(try snapshot.modelTag(of: path.venue))\""
      if let unchanged = call.notModified(tag) { return unchanged }
      let bytes = try await offloaded {
        try await call.registry.modelBytes(of: path.venue, in: snapshot)
      }
      let headers: HTTPHeaders = [
        "Content-Type": "application/octet-stream", "ETag": tag, "Cache-Control": "no-cache",
      ]
      return Response(headers: headers, body: .bytes(bytes))
    },
    Handler(replying: API.Surveys.delete) { call, path in
      try await call.registry.deleteSurvey(of: path.venue)
      return Done()
    },
    Handler(replying: API.Surveys.resetRadioMap) { call, id in
      try await call.registry.resetRadioMap(of: id, by: call.sender())
      return Done()
    },
  ]
}
