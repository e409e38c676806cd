import Arguments
import BeaconContract
import BeaconRegistry
import Foundation
import LocalFiles

struct AdminKey: Command {
  static let name = "admin-key"
  static let summary = "Make a new admin key, save it in the data directory and print it."
  static let details = """
    It works whether or not the server is running. The key that was saved before stops working. \
    Revoke any other with `beacon keys revoke`.
    """

  var old = OldDatabaseOptions()
  var storage = StorageOptions()

  func run() async throws {
    try storage.requireLiveDatabase(old)
    var secret: String?
    try await storage.withRegistry(sharing: true, log: Output.error.note) { registry in
      let saved = SavedKey(of: registry, in: storage)
      try await saved.replace()
      Output.error.note("Saved in \(saved.file.path)")
      secret = saved.secret
    }
    try Output.standard.print(secret ?? "")
  }
}

/// The file in the data directory that holds the admin key which the server made.
struct SavedKey: Sendable {
  let file: URL
  private let storage: StorageOptions
  private let registry: Registry

  init(of registry: Registry, in storage: StorageOptions) {
    // One data directory may serve several external databases in turn, each with its own key.
    let suffix = storage.databaseURL == nil ? "" : "-" + registry.id.lowercased.prefix(8)
    file = storage.dataDirectory.appending(path: "admin\(suffix).key")
    self.storage = storage
    self.registry = registry
  }

  var secret: String? {
    (try? String(contentsOf: file, encoding: .utf8))?
      .trimmingCharacters(in: .whitespacesAndNewlines)
  }

  /// True if the registry had no admin key, and now has this one.
  func createIfNeeded() async throws -> Bool {
    try await registry.createAdminKey(named: "admin", save: write)
  }

  /// Makes a new key, and revokes the one that the file held.
  func replace() async throws {
    let old = secret.map(Key.Hash.init(of:))
    _ = try await registry.createAdminKey(named: "admin", replacing: old, always: true, save: write)
  }

  @Sendable private func write(_ secret: String) throws {
    try storage.createDataDirectory()
    let draft = try DraftFile(for: file.path)
    try Output(descriptor: draft.descriptor).print(secret)
    try draft.publish()
  }
}
