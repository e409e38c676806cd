import Postgres
import Testing

/// Runs SQL behind a server's back.
func execute(on database: String?, _ script: String) async throws {
  let pool = Pool(connectionString: try #require(database), size: 1)
  try await pool.withConnection(timeout: .seconds(120)) { try $0.execute(script: script) }
  await pool.close()
}
