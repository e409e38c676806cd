import Arguments
import BeaconClient

struct FacetsCommand: ServerCommand {
  static let name = "facets"
  static let summary = "List the floors and the properties in use, for --floor and --where."
  static let examples = ["beacon facets"]

  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let facets = try await client.facets()
    try output.print(facets) {
      let floors = facets.floors.map { [$0.venue, $0.floor, "\($0.beacons)"] }
      let properties = facets.properties.map { [$0.name, "\($0.beacons)"] }
      try Table.print(["VENUE", "FLOOR", .number("BEACONS")], floors)
      if !floors.isEmpty, !properties.isEmpty { try Output.standard.print() }
      try Table.print(["PROPERTY", .number("BEACONS")], properties)
      if floors.isEmpty, properties.isEmpty {
        Output.error.note("No beacon has a floor or a property.")
      }
      if facets.more { Output.error.note("More are in use than can be listed.") }
    }
  }
}
