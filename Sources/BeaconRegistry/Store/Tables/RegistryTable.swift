import BeaconContract
package import Foundation
import Postgres

/// The one row that says how far the database has come.
package struct RegistryState: Sendable {
  package let id: UUID
  package let updateSeq: Int
  package let epoch: UUID
  package let documentCount: Int
  package let deletedCount: Int
  let catalogsVersion: UUID

  static let statement: SQL =
    "select id, update_seq, epoch, doc_count, deleted_count, catalogs_version from registry"

  init(reading connection: Connection) throws {
    try self.init(connection.query(Self.statement, preparedAs: "registry_state"))
  }

  init(_ rows: Rows) throws {
    guard let row = rows.first else { throw APIError.beingRestored }
    (id, updateSeq, epoch) = try (row.get(0), row.get(1), row.get(2))
    (documentCount, deletedCount, catalogsVersion) = try (row.get(3), row.get(4), row.get(5))
  }

  /// Whether the database passed through that point, as it has not if it was restored to an
  /// earlier one since.
  func hasPassed(seq: Int, epoch: UUID, on connection: Connection) throws -> Bool {
    if epoch == self.epoch { return seq <= updateSeq }
    let rows = try connection.query(
      "select true from past_epochs where epoch = \(epoch) and last_seq >= \(seq)")
    return !rows.isEmpty
  }

  /// Takes sequence numbers, up to the state's. Its lock on the row lasts until the commit.
  static func advance(by changes: Int, live: Int, deleted: Int, on connection: Connection) throws
    -> RegistryState
  {
    try connection.enqueue(
      "select advance_registry(\(changes), \(live), \(deleted))", preparedAs: "advance")
    return try RegistryState(reading: connection)
  }

  /// Makes the next write begin a new epoch, if this one is still current.
  static func end(epoch: UUID, on connection: Connection) throws {
    try connection.query("update registry set origin = '' where epoch = \(epoch)")
  }
}
