import Arguments
import BeaconClient

struct NearCommand: ServerCommand {
  static let name = "near"
  static let summary = "List the beacons nearest to a point."
  static let examples = [
    "beacon near --lat 48.1316 --lon 11.5497",
    "beacon near --lat 48.1316 --lon 11.5497 --radius 100 --floor 1",
  ]

  var point = PointOptions()
  @Option("radius", "Look no further than this.", value: "METRES") var radius: Meters?
  @Option("limit", "Stop after this many: 20, or with --radius all within it.", value: "N")
  var limit: RowLimit?
  var filters = FilterOptions()
  var source = SourceOptions()
  @Option("format", "How to print them.", short: "f") var format = ListFormat.table
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let (center, filter) = (try point.coordinate(), filters.filter)
    let limit = limit?.count ?? (radius == nil ? 20 : .max)
    var printer = BeaconPrinter(format, hasDistances: true)
    if let copy = try await source.copy(of: client, answering: filter) {
      let beacons = await copy.nearest(
        to: center, withinMeters: radius?.value, limit: limit, matching: filter)
      try await printer.add(beacons, updateSeq: copy.updateSeq)
    } else {
      let vicinity = Vicinity(center: center, meters: radius?.value)
      try await client.forEachPage(
        of: BeaconQuery(filter: filter, vicinity: vicinity), limit: limit
      ) { try printer.add($1, updateSeq: $0) }
    }
    try printer.finish()
  }
}
