import BeaconContract
import BeaconRegistry
import RestMapping

/// A document as a client sends it: CouchDB's own `_` fields, and the rest.
struct IncomingDocument {
  private let node: JSONNode
  let revision: Revision?
  let isDeletion: Bool

  /// Fields that CouchDB adds when asked to, and ignores when they come back.
  private static let specialFields: Set = [
    "_id", "_rev", "_deleted", "_attachments", "_revisions", "_revs_info", "_conflicts",
    "_deleted_conflicts", "_local_seq",
  ]

  /// Throws for what is malformed, which in CouchDB fails a whole batch.
  init(_ node: JSONNode) throws {
    guard node.kind == .object else {
      throw APIError.badRequest("A document must be a JSON object.")
    }
    for (key, _) in node.members where key.isSpecial && !Self.specialFields.contains(key) {
      throw APIError(
        status: 400, name: "doc_validation", reason: "Bad special document member: \(key.quoted)")
    }
    self.node = node
    revision = try node["_rev"].map { try Revision(parsing: $0.string ?? "") }
    isDeletion = node["_deleted"]?.bool == true
  }

  /// The body's `_id`, or a new one.
  func ownID() throws -> DocumentID {
    guard let id = node["_id"] else { return .random() }
    guard let text = id.string else { throw APIError.badRequest("A document id must be a string.") }
    return try DocumentID(parsing: text)
  }

  /// Throws for what is well formed but cannot be stored, which fails this document alone.
  func mutation(of id: DocumentID, over base: Revision?) throws -> Mutation {
    guard !isDeletion else { return .write(id, body: nil, over: base) }
    guard node["_attachments"]?.count ?? 0 == 0 else {
      throw APIError.unsupported("Attachments are not supported.")
    }
    let body = try DocumentBody(members: node.members.lazy.filter { !$0.key.isSpecial })
    try body.checkPosition(for: id)
    return .write(id, body: body, over: base)
  }
}

extension String {
  fileprivate var isSpecial: Bool { utf8.first == UInt8(ascii: "_") }
}

extension JSONWriter {
  /// `_id` and `_rev`, and then the body as it was written.
  mutating func document(_ document: Document) {
    raw(#"{"_id":"#)
    string(document.id.text)
    raw(#","_rev":"#)
    revision(of: document)
    guard let body = document.body else { return raw(#","_deleted":true}"#) }
    if body.bytes.count > "{}".count { raw(",") }
    raw(body.bytes.dropFirst())
  }

  mutating func revision(of document: Document) {
    string(document.revision?.text ?? "")
  }
}
