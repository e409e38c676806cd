import Postgres

/// Documents in some order, cut short at a number of rows or bytes.
package struct DocumentPage: Sendable {
  package let documents: [Document]
  package let mayHaveMore: Bool

  private static let byteBudget = 2 << 20

  init(
    where condition: SQL, orderedBy order: SQL, skipping skip: Int = 0, limit: Int,
    on connection: Connection
  ) throws {
    let rows = try connection.query(
      """
      select \(Document.columns) from (
        select *, sum(octet_length(body)) over (
          order by \(order) rows between unbounded preceding and 1 preceding) as bytes_before
        from (select * from documents where \(condition) order by \(order) offset \(skip) limit \(limit)) page
      ) sized where coalesce(bytes_before, 0) < \(Self.byteBudget) order by \(order)
      """)
    documents = try rows.map(Document.init)
    let bytes = documents.reduce(0) { $0 + ($1.body?.bytes.count ?? 0) }
    mayHaveMore = documents.count == limit || bytes >= Self.byteBudget
  }
}
