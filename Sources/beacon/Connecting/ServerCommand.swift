import Arguments
import BeaconClient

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
