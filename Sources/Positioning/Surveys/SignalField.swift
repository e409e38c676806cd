import Foundation

/// What to expect of each device in each cell where a phone may be.
struct SignalField: Sendable {
  /// The metres over which a tally's count is spread, and those for its signal.
  private static let (countBlur, signalBlur) = (3.0, 1.5)
  private static let reachMeters = 20.0
  /// Readings' worth of doubt about a thinly surveyed cell.
  private static let doubt: Float = 0.3
  private static let negligible: Float = 0.003

  struct Expectation {
    let cell: Int32
    /// The device's share of all that is heard there.
    var share: Float
    let rssi: Float
  }

  struct Device {
    /// In the order of their cells.
    var expectations: [Expectation]
    /// The strongest mean signal in any cell of its map.
    let loudest: Double
  }

  let grid: CellGrid
  private var devices: [Transmitter: Device] = [:]
  /// The identities that have several addresses.
  private var crowds: Set<UInt64> = []
  /// The one address of each of the others.
  private var loners: Set<Transmitter> = []

  init(maps: [Transmitter: RadioMap], grid: CellGrid) {
    self.grid = grid
    var sums = [SIMD3<Float>](repeating: .zero, count: grid.cells.count)
    var allHeard = [Float](repeating: Self.doubt, count: grid.cells.count)
    // In order, since a sum of floating-point numbers depends on it.
    let sorted = maps.filter { !$0.value.tallies.isEmpty }.sorted { $0.key < $1.key }
    for (identity, members) in Dictionary(grouping: sorted, by: \.key.withoutAddress)
      .sorted(by: { $0.key < $1.key })
    {
      let whole = Self.device(RadioMap(merging: members.map(\.value)), over: grid, sums: &sums)
      var parts = [whole]
      if members.count(where: { $0.key.address != 0 }) > 1 {
        crowds.insert(identity.identity)
        parts = members.map { Self.device($0.value, over: grid, sums: &sums) }
        for (member, part) in zip(members, parts) { devices[member.key] = part }
      } else {
        loners.formUnion(members.map(\.key).filter { $0.address != 0 })
      }
      devices[identity] = whole
      for part in parts {
        for expectation in part.expectations {
          allHeard[Int(expectation.cell)] += expectation.share
        }
      }
    }
    devices = devices.mapValues { device in
      let shares = device.expectations.map {
        Expectation(cell: $0.cell, share: min($0.share / allHeard[Int($0.cell)], 1), rssi: $0.rssi)
      }
      return Device(expectations: shares, loudest: device.loudest)
    }
  }

  /// For each cell, how many devices make up a fiftieth or more of what is heard there.
  var audibleCounts: [Int] {
    var counts = [Int](repeating: 0, count: grid.cells.count)
    for (transmitter, device) in devices
    where transmitter.address != 0 || !hasSeveralAddresses(transmitter) {
      for one in device.expectations where one.share >= 0.02 { counts[Int(one.cell)] += 1 }
    }
    return counts
  }

  func hasSeveralAddresses(_ transmitter: Transmitter) -> Bool {
    crowds.contains(transmitter.identity)
  }

  /// An address's own map if it has one. Otherwise its identity's, unless that is shared.
  func device(for hearing: PhoneReading) -> (transmitter: Transmitter, device: Device)? {
    let transmitter = hearing.transmitter
    if transmitter.address != 0, let device = devices[transmitter] { return (transmitter, device) }
    guard !hearing.isShared || loners.contains(transmitter) else { return nil }
    return devices[transmitter.withoutAddress].map { (transmitter.withoutAddress, $0) }
  }

  /// Spreads each tally over the cells around it. `sums` is scratch space, all zero.
  private static func device(_ map: RadioMap, over grid: CellGrid, sums: inout [SIMD3<Float>])
    -> Device
  {
    let size = SurveyCell.meters * Double(1 << map.level)
    let countVariance = countBlur * countBlur + size * size / 12
    let signalVariance = signalBlur * signalBlur + size * size / 12
    func longTail(_ squaredMeters: Double, _ variance: Double) -> Double {
      let base = 1 / (1 + squaredMeters / (4 * variance))
      return base * base * base
    }
    var (touched, loudest) = ([Int](), -Double.infinity)
    for tally in map.tallies {
      // Readings in one cell repeat one another, so they count for less than their number.
      let weight = pow(Double(tally.count), 0.6) * countBlur * countBlur / countVariance
      let rssi = -Double(tally.loss) / Double(tally.count)
      loudest = max(loudest, rssi)
      let center = tally.cell.center(atLevel: map.level)
      grid.forEachCell(within: reachMeters + size, of: center) { cell, squaredMeters in
        if sums[cell].x == 0 { touched.append(cell) }
        let say = longTail(squaredMeters, signalVariance)
        sums[cell] += SIMD3(weight * SIMD3(longTail(squaredMeters, countVariance), say, say * rssi))
      }
    }
    let expectations = touched.sorted().compactMap { cell -> Expectation? in
      let sum = sums[cell]
      sums[cell] = .zero
      guard sum.x >= negligible else { return nil }
      return Expectation(cell: Int32(cell), share: sum.x, rssi: sum.z / sum.y)
    }
    return Device(expectations: expectations, loudest: loudest)
  }
}

/// The surveyed cells and those beside them, and where a walker can go from each in one scan.
struct CellGrid: Sendable {
  private static let (strideMeters, longestStride) = (2.8, 7.3)

  struct Move {
    let cell: Int32
    let chance: Float
  }

  /// Sorted.
  let cells: [SurveyCell]
  let centers: [Offset]
  private(set) var moves: [[Move]] = []

  init(_ surveyed: some Sequence<SurveyCell>) {
    let (column, row): (UInt64, UInt64) = (1, 1 << 16)
    let around = surveyed.flatMap {
      [$0.bits, $0.bits &- column, $0.bits &+ column, $0.bits &- row, $0.bits &+ row]
    }
    cells = Set(around).sorted().map(SurveyCell.init(bits:))
    centers = cells.map(\.center.offset)
    moves = cells.map { cell in
      var near: [(cell: Int, weight: Double)] = []
      forEachCell(within: Self.longestStride, of: cell.center) { index, squaredMeters in
        near.append((index, exp(-squaredMeters / (2 * Self.strideMeters * Self.strideMeters))))
      }
      let total = near.reduce(0) { $0 + $1.weight }
      return near.map { Move(cell: Int32($0.cell), chance: Float($0.weight / total)) }
    }
  }

  /// Gives each cell's index and its squared distance.
  func forEachCell(within meters: Double, of point: FloorPoint, _ visit: (Int, Double) -> Void) {
    let low = SurveyCell(floor: point.floor, nearest: point.offset - meters)
    let high = SurveyCell(floor: point.floor, nearest: point.offset + meters)
    var index = cells.partitionPoint { $0 >= low }
    while index < cells.count, cells[index] <= high {
      let cell = cells[index]
      guard (low.column...high.column).contains(cell.column) else {
        let row = cell.column < low.column ? cell.row : cell.row + 1
        let next = SurveyCell(floor: cell.floor, row: row, column: low.column)
        index = cells[(index + 1)...].partitionPoint { $0 >= next }
        continue
      }
      let squaredMeters = (centers[index] - point.offset).squaredLength
      if squaredMeters <= meters * meters { visit(index, squaredMeters) }
      index += 1
    }
  }
}
