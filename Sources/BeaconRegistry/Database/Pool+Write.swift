import Postgres

/// Another transaction created a document that this one took to be absent.
struct CreationRace: Error {}

extension Pool {
  /// Runs a transaction, again if it lost a race. A document is created only once, so a race
  /// cannot be lost for ever.
  func write<Value: Sendable>(
    timeout: Duration = .seconds(20), _ body: @escaping @Sendable (Connection) throws -> Value
  ) async throws -> Value {
    for _ in 0..<20 {
      do {
        return try await withTransaction(timeout: timeout, body)
      } catch is CreationRace {
        continue
      } catch let error as PostgresError where error.isRetryableConflict {
        continue
      }
    }
    return try await withTransaction(timeout: timeout, body)
  }
}
