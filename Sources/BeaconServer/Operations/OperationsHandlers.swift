import BeaconContract
import BeaconRegistry
import HTTPServer
import RestRouting

/// What load balancers and monitors ask.
enum OperationsHandlers {
  static let all = [
    Handler(API.health, effort: .slight) { call, _ in try call.json(Done()) },

    Handler(replying: API.ready) { call, _ in
      guard call.registry.follower.latest != nil else {
        throw APIError.unavailable("The index is still being read.")
      }
      try await call.registry.follower.checked()
      return Done()
    },

    Handler(API.metrics) { call, _ in
      let problems = await Problems(in: call.registry)
      let text = call.service.metrics.text(describing: call.registry, problems: problems)
      return Response(
        status: 200, headers: ["Content-Type": "text/plain; version=0.0.4; charset=utf-8"],
        body: .bytes(Array(text.utf8)))
    },
  ]
}
