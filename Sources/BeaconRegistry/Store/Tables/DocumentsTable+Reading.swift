import BeaconContract
import Postgres

/// Documents in some order, cut short at a number of rows or bytes.
package struct DocumentPage: Sendable {
  package let documents: [Document]
  package let mayHaveMore: Bool

  static let byteBudget = 2 << 20

  /// - Parameter page: At most `limit` documents, to select from.
  fileprivate init(of page: SQL, orderedBy order: SQL, limit: Int, on connection: Connection) throws
  {
    let rows = try connection.query(
      """
      select \(Document.names) from (
        select *, sum(octet_length(body)) over (
          order by \(order) rows between unbounded preceding and 1 preceding) as bytes_before
        from \(page)
      ) sized where coalesce(bytes_before, 0) < \(Self.byteBudget) order by \(order)
      """)
    documents = try rows.map(Document.init)
    let bytes = documents.reduce(0) { $0 + ($1.body?.bytes.count ?? 0) }
    mayHaveMore = documents.count == limit || bytes >= Self.byteBudget
  }

  /// Documents whose latest change is after one sequence number, and no later than another. Given a
  /// box or a venue, only those that may have been in it since.
  init(
    changedAfter after: Int, through: Int, reaching box: BoundingBox? = nil, venue: String? = nil,
    descending: Bool = false, limit: Int, on connection: Connection
  ) throws {
    var near: SQL = "true"
    if let box {
      let meeting = box.west <= box.east ? "and" : "or"
      near = """
        reach_south <= \(box.north) and reach_north >= \(box.south)
        and (reach_west <= \(box.east) \(unsafe: meeting) reach_east >= \(box.west))
        """
    }
    if let venue { near = "\(near) and strpos(reach_venues, \(Reach.entry(forVenue: venue))) > 0" }
    let order: SQL = descending ? "seq desc" : "seq"
    let changed = ChangesTable.documents(
      """
      where seq > \(after) and seq <= \(through) and (\(near) or coalesce(reach_from, seq) > \(after))
      order by \(order) limit \(limit)
      """)
    try self.init(of: changed, orderedBy: order, limit: limit, on: connection)
  }
}

/// A stretch of the ids of live documents, as `_all_docs` walks it.
package struct IDRange: Sendable {
  package var start: String?
  package var includesStart = true
  package var end: String?
  package var includesEnd = true
  package var isDescending = false

  package init() {}

  fileprivate var afterStart: SQL {
    guard let start else { return "true" }
    return "id \(unsafe: (isDescending ? "<" : ">") + (includesStart ? "=" : "")) \(start)"
  }

  fileprivate var beforeEnd: SQL {
    guard let end else { return "true" }
    return "id \(unsafe: (isDescending ? ">" : "<") + (includesEnd ? "=" : "")) \(end)"
  }
}

extension Registry {
  /// The document, deleted or absent as it may be.
  package func document(_ id: DocumentID) async throws -> Document {
    try await documents([id])[0]
  }

  /// One document for each id, in the same order.
  package func documents(_ ids: [DocumentID]) async throws -> [Document] {
    try await pool.withConnection { connection in
      let rows = try connection.query(
        "select \(Document.names) from documents where id = any(\(ids.map(\.text)))")
      let found = Dictionary(uniqueKeysWithValues: try rows.map(Document.init).map { ($0.id, $0) })
      return ids.map { found[$0] ?? Document(absent: $0) }
    }
  }

  /// The document as it was at an older revision, if that is still kept.
  package func document(_ id: DocumentID, at revision: Revision) async throws -> Document? {
    try await pool.withConnection { connection in
      let rows = try connection.query(
        "select body from revisions where id = \(id.text) and rev = \(revision.text)")
      guard let body: String = try rows.first?.get(0) else { return nil }
      var document = Document(absent: id)
      (document.revision, document.body) = (revision, DocumentBody(stored: Array(body.utf8)))
      return document
    }
  }

  package func documents(in range: IDRange, skipping skip: Int, limit: Int) async throws
    -> DocumentPage
  {
    try await pool.withConnection { connection in
      let order: SQL = range.isDescending ? "id desc" : "id"
      let page: SQL = """
        (select * from documents where body is not null and \(range.afterStart) and \(range.beforeEnd)
          order by \(order) offset \(skip) limit \(limit)) as page
        """
      return try DocumentPage(of: page, orderedBy: order, limit: limit, on: connection)
    }
  }

  package func countDocuments(before range: IDRange) async throws -> Int {
    guard range.start != nil else { return 0 }
    return try await pool.withConnection { connection in
      try connection.query(
        "select count(*) from documents where body is not null and not \(range.afterStart)")[0]
        .get(0)
    }
  }

  package func documents(changedAfter after: Int, through: Int, descending: Bool, limit: Int)
    async throws -> DocumentPage
  {
    try await pool.withConnection { connection in
      try DocumentPage(
        changedAfter: after, through: through, descending: descending, limit: limit, on: connection)
    }
  }

  package func dropOldRevisions() async throws {
    try await writer.write(timeout: .seconds(120)) {
      _ = try $0.connection.query("delete from revisions")
    }
  }

  /// Bytes on disk, indexes included.
  package func databaseSize() async throws -> Int {
    try await pool.withConnection {
      try $0.query("select pg_database_size(current_database())")[0].get(0)
    }
  }
}
