import Arguments
import BeaconRegistry
import Foundation
import LocalFiles
import PostgresTools

/// Where the data is: in the database that `DATABASE_URL` names, or else in a private one.
struct StorageOptions: OptionGroup {
  @Option(
    "data-dir",
    "Where the private database and the saved admin key are kept. The default is "
      + "~/.local/share/beacond.", value: "DIR", environment: "BEACON_DATA_DIR")
  var dataDirectoryPath: String?

  @Option(
    "database-url", "A libpq connection string. Without it, a private PostgreSQL is run.",
    value: "URL", environment: "DATABASE_URL", isSecret: true)
  var databaseURL: String?

  var dataDirectory: URL {
    dataDirectoryPath.map { URL(filePath: $0).absoluteURL }
      ?? UserFolder.data.appending(path: "beacond")
  }

  private var clusterDirectory: URL { dataDirectory.appending(path: "postgres") }

  /// For commands to which a new, empty database would only hide a wrong path or user.
  func requireExistingDatabase() throws {
    guard databaseURL == nil, !PrivateCluster.exists(in: clusterDirectory) else { return }
    throw CommandFailure(
      "there is no database in \(dataDirectory.path); give the server's --data-dir or DATABASE_URL")
  }

  /// Runs `body` with a connection string, keeping a private database running meanwhile.
  ///
  /// - Parameter sharing: Whether to join a private database that a server is already running.
  func withDatabase(sharing: Bool, _ body: (String) async throws -> Void) async throws {
    if let databaseURL { return try await body(databaseURL) }
    let directory = clusterDirectory
    if sharing, let running = PrivateCluster.connectionString(ofRunning: directory) {
      return try await body(running)
    }
    try createDataDirectory()
    let cluster = try await PrivateCluster.start(directory: directory)
    try await ensuring(
      { await cluster.stop() }, after: { try await body(cluster.connectionString) })
  }

  func withRegistry(
    sharing: Bool, log: @escaping @Sendable (String) -> Void,
    _ body: (Registry) async throws -> Void
  ) async throws {
    try await withDatabase(sharing: sharing) { connectionString in
      let registry = try await Registry(connectionString: connectionString, log: log)
      try await ensuring({ await registry.close() }, after: { try await body(registry) })
    }
  }

  func createDataDirectory() throws {
    do {
      try FileManager.default.createDirectory(
        at: dataDirectory, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700]
      )
    } catch {
      throw CommandFailure(
        "cannot create \(dataDirectory.path): \(cause(of: error)); choose another --data-dir")
    }
  }
}

/// `defer` for a clean-up that must be awaited.
private func ensuring(_ cleanUp: () async -> Void, after body: () async throws -> Void) async throws
{
  do {
    try await body()
  } catch {
    await cleanUp()
    throw error
  }
  await cleanUp()
}
