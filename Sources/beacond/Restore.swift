import Arguments
import BeaconRegistry
import Foundation
import PostgresTools

struct Restore: Command {
  static let name = "restore"
  static let summary = "Load a backup into an empty registry, or in place of one."
  static let details = """
    It loads all of the backup or changes nothing. Servers may keep running: they wait or answer \
    503 meanwhile, and then serve what was restored.
    """
  static let examples = [
    "beacond restore beacons.dump",
    "DATABASE_URL=postgres://beacon@db/beacons beacond restore beacons.dump",
  ]

  @Argument("FILE", "The backup; - for standard input.") var path: String
  @Flag("replace", "Discard the documents and keys that are there.") var isReplacing
  var storage = StorageOptions()

  func run() async throws {
    guard path != "-" || isatty(STDIN_FILENO) == 0 else {
      throw UsageError("name a file, or redirect the input")
    }
    let restoration = try Restoration(of: Archive(path: path))
    try await storage.withRegistry(sharing: true, log: Output.error.note) { registry in
      try await restoration.run(on: registry, replacing: isReplacing)
      let state = try await registry.state()
      let place = storage.databaseURL == nil ? " in \(storage.dataDirectory.path)" : ""
      Output.error.note("Restored\(place). Beacons and other documents: \(state.documentCount).")
      Output.error.note(
        "The keys are now those of the backup. If you hold none, run `beacond admin-key`.")
    }
    if storage.isLeftBehind {
      Output.error.note(
        "The server last ran with DATABASE_URL, and serves this only once started without it.")
    }
  }
}
