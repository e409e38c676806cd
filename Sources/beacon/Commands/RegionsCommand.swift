import Arguments
import BeaconClient
import Foundation

struct RegionsCommand: ServerCommand {
  static let name = "regions"
  static let summary = "List the UUIDs that an app at a point should monitor."
  static let details = "It lists the nearest 20, which is as many as iOS can monitor."
  static let examples = ["beacon regions --lat 48.1316 --lon 11.5497 --radius 1000"]

  var point = PointOptions()
  @Option("radius", "Look no further than this.", value: "METRES") var radius: Meters?
  var source = SourceOptions()
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let (center, meters) = (try point.coordinate(), radius?.value)
    let found =
      if let copy = try await source.copy(of: client) {
        await copy.regions(near: center, withinMeters: meters)
      } else {
        try await client.regions(near: center, withinMeters: meters)
      }
    try output.print(found) {
      try Table.print(
        [.number("NEAREST"), "UUID", .number("BEACONS")],
        found.regions.map { [$0.distance.asDistance, $0.uuid.lowercased, "\($0.beacons)"] })
      if found.regions.isEmpty { Output.error.note("No beacon is in range.") }
      if found.more { Output.error.note("More UUIDs lie beyond these.") }
    }
  }
}
