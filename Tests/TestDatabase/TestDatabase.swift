import Foundation
import Postgres
import PostgresTools

/// Empty databases in one throwaway cluster, which is removed when the test process exits.
package enum TestDatabase {
  private static let directory = FileManager.default.temporaryDirectory
    .appending(path: "beacon-test-postgres-\(UUID().uuidString.prefix(8))")

  /// Written once, before the exit handler that reads it is registered.
  nonisolated(unsafe) private static var running: PrivateCluster?

  private static let server = Task {
    let settings = [
      "fsync": "off", "full_page_writes": "off", "max_connections": "500", "autovacuum": "off",
    ]
    let cluster = try await PrivateCluster.start(directory: directory, settings: settings)
    running = cluster
    atexit {
      TestDatabase.running?.stopBlocking()
      try? FileManager.default.removeItem(at: TestDatabase.directory)
    }
    return (cluster: cluster, pool: Pool(connectionString: cluster.connectionString, size: 2))
  }

  /// The connection string of a new, empty database, as `keyword=value` pairs.
  package static func create() async throws -> String {
    let (cluster, pool) = try await server.value
    let name = "test_" + UUID().uuidString.lowercased().filter(\.isHexDigit)
    try await pool.withConnection(timeout: .seconds(300)) {
      try $0.execute(script: "CREATE DATABASE \(name) TEMPLATE template0")
    }
    return "\(cluster.connectionString) dbname=\(name)"
  }
}
