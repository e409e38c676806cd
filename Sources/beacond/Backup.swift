import Arguments
import BeaconRegistry
import Foundation
import LocalFiles
import Postgres

struct Backup: Command {
  static let name = "backup"
  static let summary = "Write everything in the registry to one file."
  static let details = """
    It works whether or not the server is running, and holds up no request. The file has the \
    beacons, sightings, photos and hashed keys of one moment, and only its owner can read it.
    """
  static let examples = ["beacond backup beacons.dump", "beacond backup - > beacons.dump"]

  @Argument("FILE", "Where to write; - for standard output.") var path: String
  @Flag("replace", "Overwrite the file, once the new backup is complete.") var isReplacing
  @Flag("direct", "The connection is shared with nobody, although a proxy makes it look pooled.")
  var isDirect
  var old = OldDatabaseOptions()
  var storage = StorageOptions()

  func run() async throws {
    try storage.requireLiveDatabase(old)
    do {
      try await cancellingOnSignal { try await path == "-" ? writeToOutput() : writeFile() }
    } catch is CancellationError {
      throw CommandFailure("the backup was interrupted")
    }
  }

  private func writeToOutput() async throws {
    guard !Output.standard.isTerminal else {
      throw UsageError("a backup is not text; name a file, or redirect the output")
    }
    try await write(to: STDOUT_FILENO)
  }

  private func writeFile() async throws {
    var status = stat()
    if stat(path, &status) == 0 {
      guard status.st_mode & S_IFMT == S_IFREG else {
        throw CommandFailure("\(path) is not an ordinary file; name one, or - for standard output")
      }
      guard isReplacing else {
        throw CommandFailure("\(path) exists; add --replace to overwrite it")
      }
    }
    let draft = try DraftFile(for: path)
    try await write(to: draft.descriptor)
    try draft.publish()
    Output.error.note("Saved in \(path)")
  }

  private func write(to descriptor: Int32) async throws {
    try await storage.withDatabase(sharing: true) {
      if !isDirect { try await refusePooler($0) }
      try await Backups.write(from: $0, to: descriptor)
    }
  }

  private func refusePooler(_ connectionString: String) async throws {
    let pool = Pool(connectionString: connectionString, size: 1)
    guard try await pool.withConnection(timeout: .seconds(60), { try $0.isPooled() }) else {
      return
    }
    throw CommandFailure(
      "this connection seems to go through a pooler such as PgBouncer, where pg_dump would change "
        + "the settings of connections that others use; connect to PostgreSQL itself, or add "
        + "--direct if it is a proxy that shares no connections")
  }
}
