import Arguments
import BeaconClient
import Foundation

/// Prints a list of beacons a page at a time.
struct BeaconPrinter {
  enum Format: String, CaseIterable, ArgumentValue { case table, json }

  private let format: Format
  private var table = Table(Beacon.columns)
  private var hasBegun = false
  private(set) var count = 0

  init(_ format: Format) {
    self.format = format
  }

  mutating func add(_ beacons: [Beacon], updateSeq: Int) throws {
    guard format == .json else {
      count += beacons.count
      return try table.add(beacons.map(\.cells))
    }
    var bytes = hasBegun ? [] : Array("{\"update_seq\":\(updateSeq),\"rows\":[".utf8)
    hasBegun = true
    for beacon in beacons {
      bytes += (count == 0 ? "\n" : ",\n").utf8
      bytes += try Mapper().encode(beacon)
      count += 1
    }
    try Output.standard.writeData(bytes)
  }

  mutating func finish() throws {
    if format == .json { return try Output.standard.print("\n]}") }
    try table.finish()
    if count == 0 { Output.error.note("No beacon matches.") }
  }
}
