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
    formula gets an apostrophe before it, which 'import' removes.
    """
  static let examples = [
    "beacon export --output fleet.csv", "beacon export --floor 1 --format geojson",
  ]

  @Option("output", "The file to write, instead of standard output.", value: "FILE", short: "o")
  var destination: String?
  @Option("format", "Without it, the file's extension decides, or else CSV.", short: "f")
  var format: BeaconWriter.Format?
  var filters = FilterOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let format = try format ?? formatByExtension()
    var retired = filters.filter
    retired.status = .retired
    var count = 0
    try await Output.writing(to: destination) { output in
      var printer = BeaconPrinter(file: format, to: output)
      for filter in [filters.filter] + (filters.status == nil ? [retired] : []) {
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

  private func formatByExtension() throws -> BeaconWriter.Format {
    let suffix = destination.map { URL(filePath: $0).pathExtension.lowercased() } ?? ""
    guard let format = suffix.isEmpty ? .csv : BeaconWriter.Format(rawValue: suffix) else {
      throw UsageError("cannot write .\(suffix); use .csv, .geojson or .json, or give --format")
    }
    return format
  }
}
