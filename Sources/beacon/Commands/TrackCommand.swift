import Arguments
import BeaconClient
import Foundation

struct TrackCommand: ServerCommand {
  static let name = "track"
  static let summary = "List where a tag has been, or erase that."
  static let details = """
    A stay is a time in one zone, or else by one gateway. A tag may be on a person, so this needs \
    an admin key. Erasing removes its raw sightings too, and cannot be undone.
    """
  static let examples = [
    "beacon track \"Wheelchair 4\" --from 12h", "beacon track 7:4 --erase --to 30d",
  ]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference
  @Option("from", "Only since this time, or age such as 12h.", value: "TIME") var from: Moment?
  @Option("to", "Only until this time, or age such as 30d.", value: "TIME") var to: Moment?
  @Flag("erase", "Erase the track: all of it, or until --to.") var isErasing: Bool
  @Option("format", "How to print the stays.", short: "f") var format = ListFormat.table
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    guard !isErasing || from == nil else { throw UsageError("--erase takes --to, but not --from") }
    let id = try await reference.id(asking: client)
    if isErasing {
      let erased = try await client.eraseTrack(of: id, before: to?.date)
      guard format == .table else { return try Output.standard.printJSON(erased) }
      return try Output.standard.print(
        "Erased \(erased.stays.counting("stay")) and \(erased.sightings.counting("sighting")).")
    }
    var printer = RecordPrinter<Stay>(format)
    for try await stay in client.track(of: id, from: from?.date, to: to?.date) {
      try printer.add(stay)
    }
    try printer.finish()
    guard printer.count == 0, format == .table else { return }
    let period = from == nil && to == nil ? "" : " in that time"
    Output.error.note(
      try await client.beacon(id).isMobile
        ? "No gateway with a position, and no phone, has heard it\(period)."
        : "It is not a tag. 'beacon edit \(id) --mobile true' makes it one.")
  }
}

extension Stay: Record {
  static let listName = "stays"
  static let columns: [Table.Column] = [
    "START", "END", "VENUE", "FLOOR", "ZONE", "GATEWAY", .number("LATITUDE"), .number("LONGITUDE"),
  ]
  static let fieldNames = [
    "start", "end", "venue", "floor", "zone", "gateway", "latitude", "longitude",
  ]

  var cells: [String?] {
    [
      start.asTime, end.asTime, venue, floor, zone, gateway, coordinate.latitude.asDegrees,
      coordinate.longitude.asDegrees,
    ]
  }

  var fields: [JSONValue?] {
    [ISO8601.string(from: start), ISO8601.string(from: end), venue, floor, zone, gateway]
      .map { $0?.asField } + [coordinate.latitude.asField, coordinate.longitude.asField]
  }

  var position: Coordinate? { coordinate }
}
