/// A point on a floor, in metres of that floor's own frame.
package struct FloorPoint: Hashable, Sendable {
  /// How far from its frame's origin a survey reaches.
  package static let mostMeters = 60_000.0

  /// From ``floor(named:)``.
  package var floor: UInt32
  package var x: Double
  package var y: Double

  package init(floor: UInt32, x: Double, y: Double) {
    self.floor = floor
    self.x = x
    self.y = y
  }

  /// A floor's number, which unlike a serial one does not depend on the order of the surveys.
  package static func floor(named name: String) -> UInt32 {
    UInt32(stableHash(of: name.utf8) >> 32)
  }

  var offset: Offset { Offset(x, y) }
}

/// A square of a floor. Cells sort by floor, then row, then column.
package struct SurveyCell: Hashable, Comparable, Sendable {
  package static let meters = 2.0
  private static let middle = 1 << 15

  package let bits: UInt64

  package init(bits: UInt64) {
    self.bits = bits
  }

  init(floor: UInt32, row: Int, column: Int) {
    bits = UInt64(floor) << 32 | UInt64(row) << 16 | UInt64(column)
  }

  /// Nil for a point that is out of reach.
  package init?(_ point: FloorPoint) {
    guard abs(point.x) <= FloorPoint.mostMeters, abs(point.y) <= FloorPoint.mostMeters else {
      return nil
    }
    self.init(floor: point.floor, nearest: point.offset)
  }

  init(floor: UInt32, nearest offset: Offset) {
    func index(_ meters: Double) -> Int {
      min(max(Int((meters / Self.meters).rounded(.down)) + Self.middle, 0), 0xFFFF)
    }
    self.init(floor: floor, row: index(offset.y), column: index(offset.x))
  }

  var floor: UInt32 { UInt32(bits >> 32) }
  var row: Int { Int(bits >> 16 & 0xFFFF) }
  var column: Int { Int(bits & 0xFFFF) }

  package var center: FloorPoint { center(atLevel: 0) }

  /// The centre, if this is a cell that has doubled `level` times.
  func center(atLevel level: Int) -> FloorPoint {
    func meters(_ index: Int) -> Double {
      (Double(index << level - Self.middle) + Double(1 << level) / 2) * Self.meters
    }
    return FloorPoint(floor: floor, x: meters(column), y: meters(row))
  }

  func doubled(_ times: Int) -> SurveyCell {
    SurveyCell(floor: floor, row: row >> times, column: column >> times)
  }

  package static func < (a: SurveyCell, b: SurveyCell) -> Bool { a.bits < b.bits }
}

/// How often and how strongly one device was heard in each cell.
///
/// When it outgrows its bytes, its cells double in size. It holds whole numbers and never drops
/// what it might need again, so it depends on neither the order nor the batching of its readings.
package struct RadioMap: Hashable, Sendable {
  /// With its key and its row's header, a stored map stays within 1 KB.
  package static let mostBytes = 900

  private static let version: UInt8 = 1
  private static let topLevel = 16

  struct Tally: Hashable {
    let cell: SurveyCell
    var count: Int
    /// The sum of the readings' decibels below 0 dBm.
    var loss: Int
  }

  private(set) var level = 0
  /// Sorted by cell.
  private(set) var tallies: [Tally] = []

  package init(_ readings: some Sequence<SurveyReading> = []) {
    absorb(readings.map { Tally(cell: $0.cell, count: 1, loss: -$0.rssi) }, atLevel: 0)
  }

  /// The map of all the readings of `maps`.
  package init(merging maps: some Collection<RadioMap>) {
    level = maps.map(\.level).max() ?? 0
    absorb(maps.flatMap { [level] in $0.tallies(atLevel: level) }, atLevel: level)
  }

  /// Nil if nothing is left.
  package func without(floor: UInt32) -> RadioMap? {
    var rest = self
    rest.tallies.removeAll { $0.cell.floor == floor }
    return rest.tallies.isEmpty ? nil : rest
  }

  /// The same cells, less readings that they hold.
  func without(_ readings: [SurveyReading]) -> RadioMap {
    var rest = self
    for reading in readings {
      let cell = reading.cell.doubled(level)
      let index = rest.tallies.partitionPoint { $0.cell >= cell }
      guard index < tallies.count, tallies[index].cell == cell else { continue }
      rest.tallies[index].count -= 1
      rest.tallies[index].loss += reading.rssi
    }
    rest.tallies.removeAll { $0.count <= 0 }
    return rest
  }

  /// The map as if it had never had the readings, though with cells no smaller. Nil if nothing is
  /// left. It stays a valid map even if it did not hold them.
  package func subtracting(_ readings: [SurveyReading]) -> RadioMap? {
    var rest = without(readings)
    rest.tallies = rest.tallies.map {
      Tally(cell: $0.cell, count: $0.count, loss: min(max($0.loss, 30 * $0.count), 128 * $0.count))
    }
    return rest.tallies.isEmpty ? nil : RadioMap(merging: [rest])
  }

  private func tallies(atLevel wanted: Int) -> [Tally] {
    tallies.map { Tally(cell: $0.cell.doubled(wanted - level), count: $0.count, loss: $0.loss) }
  }

  private mutating func absorb(_ loose: [Tally], atLevel level: Int) {
    (self.level, tallies) = (level, [])
    for tally in loose.sorted(by: { $0.cell < $1.cell }) {
      if tallies.last?.cell == tally.cell {
        tallies[tallies.count - 1].count += tally.count
        tallies[tallies.count - 1].loss += tally.loss
      } else {
        tallies.append(tally)
      }
    }
    guard bytes.count > Self.mostBytes else { return }
    guard level == Self.topLevel else {
      return absorb(tallies(atLevel: level + 1), atLevel: level + 1)
    }
    // Only a device that is heard on scores of floors comes to this.
    tallies = Array(tallies.prefix(Self.mostBytes / 30))
  }
}

// The form is a version, the level, and for each cell its distance in bits from the one before,
// its count and its loss. More readings never make it shorter, so the level is the same in any
// order.
extension RadioMap {
  package var bytes: [UInt8] {
    var bytes = [Self.version, UInt8(level)]
    var previous: UInt64 = 0
    for tally in tallies {
      bytes.append(varying: tally.cell.bits - previous)
      bytes.append(varying: UInt64(tally.count))
      bytes.append(varying: UInt64(tally.loss))
      previous = tally.cell.bits
    }
    return bytes
  }

  package init(bytes: [UInt8]) throws {
    var reader = try ByteReader(bytes, holding: "radio map", version: Self.version)
    try reader.require(bytes.count <= Self.mostBytes, "it is too long")
    level = try reader.integer(in: 0...Self.topLevel)
    while !reader.isAtEnd {
      let cell = try reader.cell(after: tallies.last?.cell)
      try reader.require((cell.row | cell.column) << level <= 0xFFFF, "a cell is out of range")
      let count = try reader.integer(in: 1...1 << 40)
      tallies.append(Tally(cell: cell, count: count, loss: try reader.integer(in: 0...128 * count)))
    }
  }
}

extension RandomAccessCollection where Index == Int {
  /// The first index that passes, given that all after it pass too.
  func partitionPoint(where passes: (Element) -> Bool) -> Int {
    var (low, high) = (startIndex, endIndex)
    while low < high {
      let middle = (low + high) / 2
      if passes(self[middle]) { high = middle } else { low = middle + 1 }
    }
    return low
  }
}
