import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer
import RestMapping
import RestRouting

/// The API of CouchDB 1.6 and GeoCouch. This file has the server and the database as a whole.
enum CouchDBHandlers {
  typealias Routes = API.CouchDB

  static let all = spatial + documents + allDocuments + changes + server + maintenance

  private static let mostUUIDs = 1_000

  private static let server = [
    Handler(Routes.welcome) { call, _ in
      guard !call.accepts("text/html") else {
        return Response(status: 302, headers: ["Location": call.baseURL + "/map"], body: .empty)
      }
      let welcome: JSONValue = [
        "couchdb": "Welcome", "uuid": .string(call.registry.id.bytes.hex), "version": "1.6.1",
        "vendor": ["name": "BeaconRegistry", "version": .string(registryVersion)],
      ]
      return try call.json(welcome)
    },

    Handler(replying: Routes.allDatabases) { _, _ in [.string(Routes.databaseName)] },

    Handler(replying: Routes.uuids) { _, input in
      let count = try input.query.integer(.uuidCount) ?? 1
      guard count <= mostUUIDs else {
        throw APIError.forbidden("count is above the limit of \(mostUUIDs).")
      }
      return ["uuids": .array((0..<count).map { _ in .string(DocumentID.random().text) })]
    },

    Handler(replying: Routes.database) { call, _ in
      let state = try await call.registry.state()
      let size = try await JSONValue(call.registry.databaseSize())
      let purged = try await JSONValue(call.registry.purgeHorizon().seq)
      return [
        "db_name": .string(Routes.databaseName), "doc_count": JSONValue(state.documentCount),
        "doc_del_count": JSONValue(state.deletedCount), "update_seq": JSONValue(state.updateSeq),
        "purge_seq": purged, "compact_running": false, "disk_size": size, "data_size": size,
        "instance_start_time": "0", "disk_format_version": 6,
        "committed_update_seq": JSONValue(state.updateSeq),
      ]
    },

    Handler(Routes.createDatabase) { _, _ in
      throw APIError(status: 412, name: "file_exists", reason: "The database already exists.")
    },
  ]

  private static let maintenance =
    [
      Handler(replying: Routes.ensureFullCommit) { _, _ in ["ok": true, "instance_start_time": "0"]
      },
      Handler(replying: Routes.compact) { call, _ in
        try call.requireJSONType()
        try await call.registry.dropOldRevisions()
        return ["ok": true]
      },
    ]
    + Routes.cleanUps.map { route in
      Handler(replying: route) { call, _ in
        try call.requireJSONType()
        return ["ok": true]
      }
    }
}

extension JSONValue {
  init(_ number: Int) {
    self = .number(JSONNumber(number))
  }
}
