import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

/// The id of a beacon in the tests' fleet.
func fleetID(_ minor: Int) -> String { "b9407f30-f5f8-466e-aff9-25556b57fe6d:1:\(minor)" }

/// Runs `beacon` with no server, no key and no settings but these.
func beaconAlone(_ arguments: [String], environment: [String: String] = [:], input: String = "")
  async throws -> RunningProgram.Outcome
{
  try await RunningProgram(
    RunningProgram.product("beacon"), arguments, environment: environment, input: input
  ).finished()
}

extension TestServer {
  /// The output of a command that must succeed.
  @discardableResult
  func succeeding(
    _ arguments: String..., input: String = "", sourceLocation: SourceLocation = #_sourceLocation
  ) async throws -> String {
    let outcome = try await startBeacon(arguments, input: input).finished()
    try #require(outcome.status == 0, "\(outcome.errors)", sourceLocation: sourceLocation)
    return outcome.output
  }

  func register(_ minor: Int, _ record: String) async throws {
    try await send("PUT", "/v1/beacons/\(fleetID(minor))", record)
  }

  /// Loads the imaginary museum.
  func loadSimulation() async throws {
    for part in ["fleet", "walk"] {
      try await succeeding("import", "-", input: succeeding("simulate", part))
    }
  }
}

extension String {
  var asJSON: JSONValue { (try? Mapper().decode(JSONValue.self, from: Data(utf8))) ?? .null }

  /// The names in a JSON list of rows.
  var rowNames: [String] {
    asJSON["rows"]?.array?.compactMap { $0["value"]?["name"]?.string } ?? []
  }
}
