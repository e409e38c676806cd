import Postgres
import TestDatabase

extension Pool {
  /// A pool on a new, empty database.
  static func empty(size: Int = 8, waiterLimit: Int = 10_000, options: String = "") async throws
    -> Pool
  {
    let connectionString = try await TestDatabase.create() + " connect_timeout=60 " + options
    return Pool(connectionString: connectionString, size: size, waiterLimit: waiterLimit)
  }

  /// The first value that a statement returns.
  func value<Value: PostgresValue>(_ sql: SQL, timeout: Duration = .seconds(60)) async throws
    -> Value
  {
    try await withConnection(timeout: timeout) { try $0.query(sql)[0].get(0) }
  }

  func run(_ script: String) async throws {
    try await withConnection(timeout: .seconds(60)) { try $0.execute(script: script) }
  }
}

/// The database error that `body` throws, if it throws one.
func failure(of body: () async throws -> some Any) async -> PostgresError? {
  do {
    _ = try await body()
    return nil
  } catch {
    return error as? PostgresError
  }
}
