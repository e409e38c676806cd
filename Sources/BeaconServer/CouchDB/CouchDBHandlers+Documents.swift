import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer
import RestMapping
import RestRouting

extension CouchDBHandlers {
  static let documents =
    handlers(for: Routes.documents, idPrefix: "")
    + handlers(for: Routes.designDocuments, idPrefix: DocumentID.designPrefix) + [
      Handler(Routes.createDocument) { call, _ in
        try call.requireJSONType()
        let incoming = try await IncomingDocument(call.object())
        return try await call.save(incoming, as: incoming.ownID())
      },
      Handler(replying: Routes.bulkDocuments) { call, _ in try await call.saveMany() },
    ]

  private static func handlers(for routes: Routes.DocumentRoutes, idPrefix: String) -> [Handler] {
    @Sendable func id(_ input: RawInput) throws -> DocumentID {
      try DocumentID(parsing: idPrefix + input.pathValues[0])
    }
    return [
      Handler(routes.get) { try await $0.read(id($1)) },
      Handler(routes.put) { try await $0.save(IncomingDocument($0.object()), as: id($1)) },
      Handler(routes.delete) { call, input in
        let outcome = try await call.registry.apply(
          .delete(id(input), over: call.base(nil)), by: call.author())
        return try call.json(outcome.document.receipt, headers: ["ETag": outcome.document.tag])
      },
    ]
  }
}

extension Call {
  fileprivate func read(_ id: DocumentID) async throws -> Response {
    if let history = ["revs", "revs_info", "open_revs"].first(where: {
      query[$0] ?? "false" != "false"
    }) {
      throw APIError.unsupported("\(history) serves replication, which is not supported.")
    }
    var document = try await registry.document(id)
    if let wanted = try query[.revision].map(Revision.init(parsing:)) {
      if wanted != document.revision {
        guard let old = try await registry.document(id, at: wanted) else {
          throw APIError.notFound("missing")
        }
        document = old
      }
    } else if document.body == nil {
      throw document.absence
    }
    var writer = JSONWriter()
    writer.document(document)
    return notModified(document.tag)
      ?? json(.bytes(writer.bytes + [.newline]), headers: ["ETag": document.tag])
  }

  fileprivate func save(_ incoming: IncomingDocument, as id: DocumentID) async throws -> Response {
    try refuseReplication(newEdits: query["new_edits"] != "false")
    let isBatch = try query.choice(.batch) != nil
    let saved = try await registry.apply(
      incoming.mutation(of: id, over: base(incoming.revision)), by: author()
    )
    .document
    if isBatch { return try json(["ok": true, "id": .string(id.text)] as JSONValue, status: 202) }
    let location = baseURL + API.CouchDB.documents.get.link(RawInput(pathValues: [id.text]))
    return try json(
      saved.receipt, status: incoming.isDeletion ? 200 : 201,
      headers: ["ETag": saved.tag, "Location": location])
  }

  fileprivate func saveMany() async throws -> JSONValue {
    try requireJSONType()
    let request = try await object()
    try refuseReplication(newEdits: request["new_edits"]?.bool ?? true)
    guard request["all_or_nothing"]?.bool != true else {
      throw APIError.unsupported("all_or_nothing stores conflicts, which is not supported.")
    }
    let items = try request.batch("docs").map { node in
      let incoming = try IncomingDocument(node)
      let id = try incoming.ownID()
      let mutation = Result { try incoming.mutation(of: id, over: incoming.revision) }
      return (id: id, mutation: mutation.mapError { APIError($0) ?? .serverFault })
    }
    var outcomes = try await registry.apply(
      items.compactMap { try? $0.mutation.get() }, by: author()
    )
    .outcomes[...]
    return .array(
      items.map { id, mutation in
        switch mutation.flatMap({ _ in outcomes.removeFirst() }) {
        case .success(let outcome): outcome.document.receipt
        case .failure(let error):
          ["id": .string(id.text), "error": .string(error.name), "reason": .string(error.reason)]
        }
      })
  }

  /// The revision that a write replaces, which may be in the body, the query or `If-Match`.
  fileprivate func base(_ inBody: Revision?) throws -> Revision? {
    let inHeader = request.headers["If-Match"]?.trimmingCharacters(in: ["\""])
    let given = try [query[.revision], inHeader].map { try $0.map(Revision.init(parsing:)) }
    let distinct = Set((given + [inBody]).compactMap { $0 })
    guard distinct.count <= 1 else {
      throw APIError.badRequest("The revisions in the body, the query and If-Match disagree.")
    }
    return distinct.first
  }

  private func refuseReplication(newEdits: Bool) throws {
    guard newEdits else {
      throw APIError.unsupported("new_edits=false serves replication, which is not supported.")
    }
  }
}

extension Document {
  fileprivate var tag: String { "\"\(revision?.text ?? "")\"" }

  fileprivate var receipt: JSONValue {
    ["ok": true, "id": .string(id.text), "rev": .string(revision?.text ?? "")]
  }
}
