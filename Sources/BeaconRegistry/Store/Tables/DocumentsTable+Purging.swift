import BeaconContract
import Postgres

/// The newest deletions that have been purged. Whoever has not come this far may have missed one.
package struct PurgeHorizon: Sendable {
  package let seq: Int
  let spatialSeq: Int

  init(on connection: Connection) throws {
    let rows = try connection.query(
      "select purged_seq, purged_spatial_seq from registry", preparedAs: "purge_horizon")
    guard let row = rows.first else { throw APIError.beingRestored }
    (seq, spatialSeq) = try row.decode((Int, Int).self)
  }

  /// Call last: from here to the commit, every other writer waits.
  static func advance(past purged: [Document], on connection: Connection) throws {
    try connection.query(
      """
      update registry set deleted_count = deleted_count - \(purged.count),
        purged_seq = greatest(purged_seq, \(purged.map(\.seq).max())),
        purged_spatial_seq = greatest(purged_spatial_seq, \(purged.map(\.spatialSeq).max()))
      """)
  }
}

extension Document {
  /// The next ids, or the one, that were deleted by that sequence number.
  static func deletedIDs(
    only: DocumentID?, after: String, through seq: Int, limit: Int, on connection: Connection
  ) throws -> [DocumentID] {
    let chosen: SQL? = only.map { "id = \($0.text)" }
    return try connection.query(
      """
      select id from documents
      where id > \(after) and body is null and seq <= \(seq) and \(chosen ?? "true")
      order by id limit \(limit)
      """
    ).map { try $0.get(0) }
  }

  /// Removes the rows of deleted documents, which must be locked.
  static func remove(_ documents: [Document], on connection: Connection) throws {
    let ids = documents.map(\.id)
    try ChangesTable.remove(documents, on: connection)
    for table in ["documents", "revisions"] {
      try connection.query("delete from \(unsafe: table) where id = any(\(ids.map(\.text)))")
    }
    let beacons = ids.compactMap(\.beacon?.column)
    try connection.query("delete from events where beacon = any(\(beacons))")
    try connection.query(
      """
      delete from evidence where beacon = any(\(beacons))
        and beacon not in (select substring(beacon for 20) from leftovers)
      """)
  }
}
