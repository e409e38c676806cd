import BeaconContract
import Postgres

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
