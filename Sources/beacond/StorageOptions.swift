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
      + "$XDG_DATA_HOME/beacond, or ~/.local/share/beacond.", value: "DIR",
    environment: "BEACON_DATA_DIR")
  var dataDirectoryPath: String?

  @Option(
    "database-url",
    "A libpq connection string, to which PGPASSWORD and the like apply. Without it, a private "
      + "PostgreSQL is run.",
    value: "URL", environment: "DATABASE_URL", isSecret: true)
  var databaseURL: String?

  var dataDirectory: URL {
    dataDirectoryPath.map { URL(filePath: $0).absoluteURL }
      ?? UserFolder.data.appending(path: "beacond")
  }

  private var clusterDirectory: URL { dataDirectory.appending(path: "postgres") }

  /// There while the last server to start here passed over the private database.
  private var leftBehindMark: URL { dataDirectory.appending(path: "postgres.left-behind") }

  /// Whether a command would reach the private database, although the server has moved on.
  var isLeftBehind: Bool {
    databaseURL == nil && FileManager.default.fileExists(atPath: leftBehindMark.path)
      && PrivateCluster.connectionString(ofRunning: clusterDirectory) == nil
  }

  func recordWhichDatabaseIsServed() throws {
    if databaseURL != nil, PrivateCluster.exists(in: clusterDirectory) {
      try DraftFile(for: leftBehindMark.path).publish()
    } else {
      unlink(leftBehindMark.path)
    }
  }

  /// For commands to which a new or an outdated database would only hide a wrong setting or user.
  func requireLiveDatabase(_ old: OldDatabaseOptions) throws {
    guard databaseURL != nil || PrivateCluster.exists(in: clusterDirectory) else {
      throw CommandFailure(
        "there is no database in \(dataDirectory.path); give the server's --data-dir or DATABASE_URL"
      )
    }
    guard !isLeftBehind || old.isWanted else {
      throw CommandFailure(
        "the server of \(dataDirectory.path) last ran with DATABASE_URL; give that here too, or add "
          + "--old-database for the private database that it left behind")
    }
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

  /// Beside a private server, it returns only once that server's next read must see its writes.
  func withRegistry(
    sharing: Bool, rules: Rules = Rules(), log: @escaping @Sendable (String) -> Void,
    _ body: (Registry) async throws -> Void
  ) async throws {
    try await withDatabase(sharing: sharing) { connectionString in
      let registry = try await Registry(
        connectionString: connectionString, isAlone: databaseURL == nil && !sharing, rules: rules,
        log: log)
      try await ensuring({ await registry.close() }, after: { try await body(registry) })
    }
    if databaseURL == nil, PrivateCluster.connectionString(ofRunning: clusterDirectory) != nil {
      try await Task.sleep(for: Follower.lease)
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

struct OldDatabaseOptions: OptionGroup {
  @Flag("old-database", "Use the private database, although the server has moved to DATABASE_URL.")
  var isWanted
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
