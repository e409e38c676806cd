import Arguments
import BeaconClient
import BeaconFiles
import Foundation

/// How to print a list.
enum ListFormat: String, CaseIterable, ArgumentValue { case table, json, geojson, csv }

/// Prints a list of beacons a page at a time.
struct BeaconPrinter {
  private let format: BeaconWriter.Format?
  private let hasDistances: Bool
  private let output: Output
  private var table: Table
  private var writer: BeaconWriter?
  private(set) var count = 0
  /// Gives CSV x and y in place of degrees.
  var point: BeaconWriter.Projection?
  var properties = PropertyColumns()

  init(_ format: ListFormat, hasDistances: Bool = false) {
    self.init(file: .init(rawValue: format.rawValue), hasDistances: hasDistances, to: .standard)
  }

  /// Nil is the table, which is no file format.
  init(file format: BeaconWriter.Format?, hasDistances: Bool = false, to output: Output) {
    self.format = format
    self.hasDistances = hasDistances
    self.output = output
    table = Table((hasDistances ? [.number("DISTANCE")] : []) + Beacon.columns)
  }

  mutating func add(_ beacons: [Beacon], updateSeq: Int?) throws {
    count += beacons.count
    guard let format else {
      let rows = beacons.map { (hasDistances ? [$0.distance?.asDistance] : []) + $0.cells }
      return try table.add(rows)
    }
    writer =
      writer
      ?? BeaconWriter(
        format: format, updateSeq: updateSeq, hasDistances: hasDistances, point: point,
        properties: properties)
    try output.writeData(writer?.bytes(for: beacons) ?? [])
  }

  mutating func finish() throws {
    if let writer { return try output.writeData(writer.ending()) }
    try table.finish()
    if count == 0 { Output.error.note("No beacon matches.") }
  }
}
