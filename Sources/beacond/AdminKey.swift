import Arguments
import Foundation

struct AdminKey: Command {
  static let name = "admin-key"
  static let summary = "Make a new admin key, save it in the data directory and print it."
  static let details = """
    It works whether or not the server is running. The key that was saved before stops working. \
    Revoke any other with `beacon keys revoke`.
    """

  var storage = StorageOptions()

  func run() async throws {
    try storage.requireExistingDatabase()
    try await storage.withRegistry(sharing: true, log: Output.error.note) { registry in
      let saved = SavedKey(of: registry, in: storage)
      try await saved.replace()
      Output.error.note("Saved in \(saved.file.path)")
      try Output.standard.print(saved.secret ?? "")
    }
  }
}
