import Arguments
import BeaconClient
import Foundation
import LocalFiles

/// A command that talks to a registry, and whose failures say how to put them right.
protocol ServerCommand: Command {
  var server: ServerOptions { get }

  func run(with client: BeaconClient) async throws
}

extension ServerCommand {
  func run() async throws {
    let connection = try server.connection()
    do {
      try await run(with: connection.client)
    } catch {
      throw await connection.diagnosing(error)
    }
  }
}

/// Which registry to talk to, and with which key.
struct ServerOptions: OptionGroup {
  @Option("url", "The registry's address.", environment: "BEACON_URL")
  var url = "http://127.0.0.1:5984"
  @Option("key", "The key to send.", environment: "BEACON_KEY", isSecret: true)
  var key: String?
  @Option("profile", "A saved address and key.", value: "NAME", environment: "BEACON_PROFILE")
  var profile: String?

  /// What is typed wins over the environment, and a stored key goes only to its own server.
  func connection() throws -> Connection {
    let saved = try profile.map { try Profiles().named($0) }
    let isOverridden = $url.source == .environment && $profile.source == .commandLine
    let followsProfile = $url.source == .declaration || isOverridden
    let address = try ServerAddress((followsProfile ? saved?.url : nil) ?? url)
    let keys = [
      $key.source == .commandLine ? key : nil,
      address.password,
      saved?.url == address.description ? saved?.key : nil,
      // Beside BEACON_URL, BEACON_KEY is that server's key.
      isOverridden && (try? ServerAddress(url))?.url != address.url ? nil : key,
    ]
    let given = keys.compactMap { $0?.trimmingCharacters(in: .whitespacesAndNewlines) }
      .first { !$0.isEmpty }
    guard given?.utf8.contains(where: { $0 < 0x20 }) != true else {
      throw UsageError("the key holds a line break or another control character")
    }
    return Connection(url: address.url, key: given ?? RunningServer.savedKey(for: address.url))
  }
}
