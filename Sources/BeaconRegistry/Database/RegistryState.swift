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
  let keysVersion: UUID

  init(reading connection: Connection) throws {
    let rows = try connection.query(
      "select id, update_seq, epoch, doc_count, deleted_count, keys_version from registry",
      preparedAs: "registry_state")
    guard let row = rows.first else { throw APIError.beingRestored }
    (id, updateSeq, epoch, documentCount, deletedCount, keysVersion) = try row.decode(
      (UUID, Int, UUID, Int, Int, UUID).self)
  }

  /// Whether the database passed through that point, as it has not if it was restored to an
  /// earlier one since.
  func hasPassed(seq: Int, epoch: UUID, on connection: Connection) throws -> Bool {
    if epoch == self.epoch { return seq <= updateSeq }
    let rows = try connection.query(
      "select true from past_epochs where epoch = \(epoch) and last_seq >= \(seq)")
    return !rows.isEmpty
  }
}

extension APIError {
  static let beingRestored = unavailable("The database is being restored; try again shortly.")

  /// What a client may be told of any failure. Nil for one that is the server's own fault.
  package init?(_ error: any Error) {
    let missingTableOrFunction: [String?] = ["42P01", "42883"]
    switch error {
    case let error as APIError: self = error
    case let error as InvalidValue: self = .badRequest(error.reason)
    case let error as PostgresError where missingTableOrFunction.contains(error.sqlState):
      self = .beingRestored
    case let error as PostgresError where error.isUnavailable || error.isRetryableConflict:
      self = .unavailable("The database is unavailable; try again shortly.")
    default: return nil
    }
  }
}
