import Arguments
import BeaconClient

struct SightingsCommand: ServerCommand {
  static let name = "sightings"
  static let summary = "List a beacon's raw sightings, newest first."
  static let details = "They show where people were, so this needs an admin key."
  static let examples = [
    "beacon sightings \"Gift shop\" --limit 10", "beacon sightings 1:1 --format geojson",
  ]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference
  @Option("limit", "Stop after this many.", value: "N") var limit: RowLimit?
  @Option("format", "How to print them.", short: "f") var format = ListFormat.table
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let id = try await reference.id(asking: client)
    var printer = RecordPrinter<Sighting>(format)
    let sightings = client.sightings(of: id, includingUnplaced: true)
    for try await sighting in sightings.prefix(limit?.count ?? .max) {
      try printer.add(sighting)
    }
    try printer.finish()
    if printer.count == 0, format == .table { Output.error.note("No sighting of it is stored.") }
  }
}
