package import Foundation
import TestDatabase
package import TestSupport

/// The real `beacond` on a free port, with a database of its own. It is killed with this object.
package final class TestServer: Sendable {
  package let program: RunningProgram
  package let port: Int
  package let database: String?
  /// The home directory of the server and of every `beacon` run against it.
  package let home: TemporaryDirectory

  package static let adminKey = "an admin key for the tests"

  package var adminKey: String { Self.adminKey }
  package var url: URL { URL(string: "http://127.0.0.1:\(port)") ?? home.url }

  package struct DidNotStart: Error {
    package let log: String
  }

  /// Starts a server on `database`, or on a new one.
  package static func start(_ flags: [String] = [], database: String? = nil, port: Int = 0)
    async throws -> TestServer
  {
    let database = if let database { database } else { try await TestDatabase.create() }
    return try await TestServer(
      flags, port: port, home: TemporaryDirectory(),
      environment: ["DATABASE_URL": database, "BEACON_ADMIN_KEY": adminKey])
  }

  /// Starts a server with exactly this environment: with none, it runs a private database.
  package init(
    _ flags: [String] = [], port: Int = 0, home: TemporaryDirectory,
    environment: [String: String] = [:]
  ) async throws {
    let program = try RunningProgram(
      RunningProgram.product("beacond"), ["serve", "--port", "\(port)"] + flags,
      environment: environment.merging(["HOME": home.url.path, "BEACON_TILE_URL": "none"]) {
        old, _ in old
      })
    func announcedPort() -> Int? {
      program.errors.firstMatch(of: /listening on \S+:(\d+)/).flatMap { Int($0.1) }
    }
    try await eventually(within: .seconds(120)) { announcedPort() != nil || !program.isRunning }
    guard let port = announcedPort() else { throw DidNotStart(log: program.errors) }
    (self.program, self.port, self.home) = (program, port, home)
    database = environment["DATABASE_URL"]
  }

  /// Stops it as an operator would, and waits until it has gone.
  @discardableResult
  package func stop() async throws -> RunningProgram.Outcome {
    program.send(SIGTERM)
    return try await program.finished()
  }

  /// Starts `beacon` with this server's address and the admin key.
  package func startBeacon(
    _ arguments: [String], input: String = "", environment: [String: String] = [:]
  ) throws -> RunningProgram {
    let defaults = [
      "HOME": home.url.path, "BEACON_URL": url.absoluteString, "BEACON_KEY": adminKey,
    ]
    return try RunningProgram(
      RunningProgram.product("beacon"), arguments,
      environment: defaults.merging(environment) { $1 }, input: input)
  }

  /// Runs `beacon` to its end.
  @discardableResult
  package func beacon(
    _ arguments: String..., input: String = "", environment: [String: String] = [:]
  )
    async throws -> RunningProgram.Outcome
  {
    try await startBeacon(arguments, input: input, environment: environment).finished()
  }
}
