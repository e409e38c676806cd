import BeaconContract
import BeaconRegistry
import HTTPServer
import RestMapping
import RestRouting

extension CouchDBHandlers {
  static let allDocuments = [
    Handler(Routes.allDocuments) { call, input in
      let keys = try input.query.value(.keys) { text in
        guard let list = try? JSONNode(parsing: Array(text.utf8)), list.kind == .array else {
          throw InvalidValue("\(text.quoted) is not a JSON array")
        }
        return Array(list.elements)
      }
      return try await call.json(Listing(call).body(keys: keys))
    },
    Handler(Routes.chosenDocuments) { call, _ in
      let request = try await call.object()
      let keys = request["keys"] == nil ? nil : try request.batch("keys")
      return try await call.json(Listing(call).body(keys: keys))
    },
  ]
}

/// One `_all_docs` reply. It is read a page at a time, and holds no connection between pages.
private struct Listing: Sendable {
  private let registry: Registry
  private var range = IDRange()
  private let skip: Int
  private let limit: Int
  private let includesDocuments: Bool

  private static let pageRows = 1_000
  /// Fewer, because a page of chosen documents cannot be cut short by its size.
  private static let pageKeys = 50

  init(_ call: Call) throws {
    let query = call.query
    func bound(_ names: String..., orPlain plain: String) throws -> String? {
      guard let name = names.first(where: { query[$0] != nil }) else {
        return try query[plain].map { try Self.checked($0, plain) }
      }
      let id = try? JSONNode(parsing: Array((query[name] ?? "").utf8)).string
      return try Self.checked(id, name)
    }
    registry = call.registry
    range.start = try bound("key", "startkey", "start_key", orPlain: "startkey_docid")
    range.end = try bound("key", "endkey", "end_key", orPlain: "endkey_docid")
    do throws(InvalidValue) {
      range.includesEnd = try query.boolean(.inclusiveEnd) ?? true
      range.isDescending = try query.boolean(.descending) ?? false
      skip = try query.integer(.skip) ?? 0
      limit = try query.integer(.rowLimit) ?? .max
      includesDocuments = try query.boolean(.includeDocs) ?? false
    } catch {
      throw APIError.badQuery(error.reason)
    }
  }

  private static func checked(_ id: String?, _ parameter: String) throws -> String {
    guard let id, !id.utf8.contains(0) else {
      throw APIError.badRequest("\(parameter) must be an id; all but *_docid take a JSON string.")
    }
    return id
  }

  func body(keys: [JSONNode]?) async throws -> Response.Body {
    let total = try await registry.state().documentCount
    let before = keys == nil ? try await registry.countDocuments(before: range) : 0
    let offset = min(total, before + min(skip, total))
    let head = Array(#"{"total_rows":\#(total),"offset":\#(offset),"rows":["#.utf8)
    guard let keys else { return try await walk(head: head) }
    let ordered = range.isDescending ? keys.reversed() : keys
    return try await lookUp(Array(ordered.dropFirst(skip).prefix(limit)), head: head)
  }

  private func walk(head: [UInt8]) async throws -> Response.Body {
    try await .pieces(from: (rest: range, written: 0)) { state, piece in
      var writer = JSONWriter()
      if state.written == 0 { writer.raw(head) }
      let page = try await registry.documents(
        in: state.rest, skipping: state.written == 0 ? skip : 0,
        limit: min(limit - state.written, Self.pageRows))
      for document in page.documents {
        writer.bytes.beginRow(isFirst: state.written == 0)
        write(document, to: &writer)
        state.written += 1
      }
      (state.rest.start, state.rest.includesStart) = (page.documents.last?.id.text, false)
      let hasMore = page.mayHaveMore && state.written < limit
      if !hasMore { writer.raw("\n]}\n") }
      piece = writer.bytes
      return hasMore
    }
  }

  private func lookUp(_ keys: [JSONNode], head: [UInt8]) async throws -> Response.Body {
    try await .pieces(from: 0) { written, piece in
      var writer = JSONWriter()
      if written == 0 { writer.raw(head) }
      let page = keys[written...].prefix(Self.pageKeys)
      let ids = page.map { $0.string.flatMap { try? DocumentID(parsing: $0) } }
      var documents = try await registry.documents(ids.compactMap { $0 })[...]
      for (key, id) in zip(page, ids) {
        writer.bytes.beginRow(isFirst: written == 0)
        if id != nil, let document = documents.popFirst(), document.revision != nil {
          write(document, key: key.string, to: &writer)
        } else {
          writer.raw(#"{"key":"#)
          key.appendCompact(to: &writer.bytes)
          writer.raw(#","error":"not_found"}"#)
        }
        written += 1
      }
      if written == keys.count { writer.raw("\n]}\n") }
      piece = writer.bytes
      return written < keys.count
    }
  }

  private func write(_ document: Document, key: String? = nil, to writer: inout JSONWriter) {
    writer.raw(#"{"id":"#)
    writer.string(document.id.text)
    writer.raw(#","key":"#)
    writer.string(key ?? document.id.text)
    writer.raw(#","value":{"rev":"#)
    writer.revision(of: document)
    writer.raw(document.body == nil ? #","deleted":true}"# as StaticString : "}")
    if includesDocuments {
      writer.raw(#","doc":"#)
      if document.body == nil { writer.raw("null") } else { writer.document(document) }
    }
    writer.raw("}")
  }
}
