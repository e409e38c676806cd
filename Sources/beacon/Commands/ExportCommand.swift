import Arguments
import BeaconClient
import BeaconFiles
import Foundation

struct ExportCommand: ServerCommand {
  static let name = "export"
  static let summary = "Write all beacons as a file that 'import' reads back."
  static let details = """
    Retired beacons are in it; photos, keys and raw sightings are not. \
    In CSV, text that a spreadsheet would run as a \
    formula gets an apostrophe before it, which 'import' removes. Its export_stamp column lets \
    'import' leave out a row that someone else has edited since.

    With --venue and --meters or --pixels, CSV has x and y in place of degrees. Import it with the \
    same --venue, and the same --pixels.
    """
  static let examples = [
    "beacon export --output fleet.csv --property-columns",
    "beacon export --floor 1 --format geojson",
    "beacon export --venue museum --pixels",
  ]

  @Option("output", "The file to write, instead of standard output.", value: "FILE", short: "o")
  var destination: String?
  @Option("format", "Without it, the file's extension decides, or else CSV.", short: "f")
  var format: BeaconWriter.Format?
  @Flag("property-columns", "Give each property, up to \(PropertyColumns.limit), a column of CSV.")
  var hasPropertyColumns: Bool
  var filters = FilterOptions()
  var units = UnitOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let format = try format ?? BeaconWriter.Format(byExtensionOf: destination)
    let point = try await projection(for: format, asking: client)
    var retired = filters.filter
    retired.status = .retired
    let selections = [filters.filter] + (filters.status == nil ? [retired] : [])
    var properties = PropertyColumns()
    guard format == .csv || !hasPropertyColumns else { throw UsageError("only CSV has columns") }
    for filter in selections where hasPropertyColumns {
      for try await beacon in client.beacons(filter) { properties.add(from: beacon) }
    }
    var count = 0
    try await Output.writing(to: destination) { output in
      var printer = BeaconPrinter(file: format, to: output)
      (printer.point, printer.properties) = (point, properties)
      for filter in selections {
        try await client.forEachPage(of: BeaconQuery(filter: filter)) {
          try printer.add($1, updateSeq: $0)
        }
      }
      try printer.finish()
      count = printer.count
    }
    if let destination, destination != "-" {
      Output.error.note("Wrote \(count.counting("beacon")) to \(destination).")
    }
  }

  private func projection(for format: BeaconWriter.Format, asking client: BeaconClient)
    async throws -> BeaconWriter.Projection?
  {
    guard let unit = try units.unit() else { return nil }
    guard format == .csv else { throw UsageError("only CSV can hold metres or pixels") }
    guard let id = filters.filter.values[.venue]?.text else {
      throw UsageError("--meters and --pixels need a --venue")
    }
    let venue = try await client.venue(id)
    return { beacon in
      do {
        return try beacon.coordinate.map { try unit.point(of: $0, on: beacon.floor, in: venue) }
      } catch {
        let advice = unit == .pixels ? "; --floor exports one floor" : ""
        throw CommandFailure("cannot write \(beacon.title): \(cause(of: error))\(advice)")
      }
    }
  }
}

extension BeaconWriter.Format {
  init(byExtensionOf destination: String?) throws {
    let suffix = destination.map { URL(filePath: $0).pathExtension.lowercased() } ?? ""
    guard let format = suffix.isEmpty ? .csv : BeaconWriter.Format(rawValue: suffix) else {
      throw UsageError("cannot write .\(suffix); use .csv, .geojson or .json, or give --format")
    }
    self = format
  }
}
