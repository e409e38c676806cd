import BeaconContract
import Postgres

/// Runs transactions, and tells this server's index what they changed.
struct Writer: Sendable {
  let pool: Pool
  let follower: Follower
  let rules: Rules

  /// Runs `body` again if it lost a race. A document is created only once, so a race cannot be lost
  /// for ever.
  func write<Value: Sendable>(
    timeout: Duration = .seconds(20), _ body: @escaping @Sendable (Ledger) throws -> Value
  ) async throws -> Value {
    var attemptsLeft = 20
    while true {
      do {
        let (value, commit) = try await pool.withTransaction(timeout: timeout) { connection in
          let ledger = Ledger(on: connection, beside: follower.latest, rules: rules)
          return (try body(ledger), ledger.commit)
        }
        follower.hear(of: commit)
        return value
      } catch {
        let isRace = error is CreationRace || (error as? PostgresError)?.isRetryableConflict == true
        guard isRace, attemptsLeft > 0 else { throw error }
        attemptsLeft -= 1
      }
    }
  }
}

extension APIError {
  static let beingRestored = unavailable("The database is being restored; try again shortly.")

  /// What a client may be told of any failure. Nil for one that is the server's own fault.
  package init?(_ error: any Error) {
    let missingTableOrFunction: [String?] = ["42P01", "42883"]
    let foreignKeyViolation = "23503"
    switch error {
    case let error as APIError: self = error
    case let error as InvalidValue: self = .badRequest(error.reason)
    case let error as PostgresError where error.isUniqueViolation:
      self.init(status: 409, name: "conflict", reason: "That exists already.")
    case let error as PostgresError where error.sqlState == foreignKeyViolation:
      self.init(status: 409, name: "conflict", reason: "That is still in use, or is gone.")
    case let error as PostgresError where missingTableOrFunction.contains(error.sqlState):
      self = .beingRestored
    case let error as PostgresError where error.isUnavailable || error.isRetryableConflict:
      self = .unavailable("The database is unavailable; try again shortly.")
    default: return nil
    }
  }
}
