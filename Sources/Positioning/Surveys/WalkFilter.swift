import Foundation

/// A forward filter over a venue's cells, with a step for each scan. It touches only the cells
/// where the devices of a scan are heard.
struct WalkFilter: Sendable {
  static let scanMilliseconds = 2_000
  /// Older readings add nothing to what the newer ones say.
  static let historyMilliseconds = 30_000

  /// The chance of hearing a device where it was never heard.
  private static let stray: Float = 1e-4
  /// The chance, for each scan and cell, of turning up there from anywhere, on any floor.
  private static let jump: Float = 2e-8
  /// Below 1, since readings err alike.
  private static let trust = 0.55
  /// A guess that is this much less likely than the best is dropped.
  private static let hopeless: Float = 2e-4
  /// Readings' worth of belief that the phone hears as loudly as the surveyor's did.
  private static let likeness = 15.0
  private static let mostDevices = 48

  /// Two numbers for each cell, which a step uses and leaves at zero.
  struct Scratch {
    fileprivate var scores: [Float]
    fileprivate var chances: [Float]

    init(for field: SignalField) {
      scores = [Float](repeating: 0, count: field.grid.cells.count)
      chances = [Float](repeating: 0, count: field.grid.cells.count)
    }

    fileprivate mutating func add(
      _ gains: [Float], at expectations: [SignalField.Expectation], noting touched: inout [Int]
    ) {
      scores.withUnsafeMutableBufferPointer { scores in
        for (expectation, gain) in zip(expectations, gains) {
          let cell = Int(expectation.cell)
          if scores[cell] == 0 { touched.append(cell) }
          scores[cell] = max(scores[cell], 1) + gain
        }
      }
    }
  }

  private struct Signal {
    let device: SignalField.Device
    /// The mean of those readings that give one.
    let rssi: Double?
    let weight: Float
  }

  /// The chances sum to 1.
  private var belief: [(cell: Int, chance: Float)] = []
  private var lastScan: Int?
  private var (surplusDecibels, comparisons) = (0.0, 0.0)

  static func scan(at milliseconds: Int) -> Int {
    Int((Double(milliseconds) / Double(scanMilliseconds)).rounded(.down))
  }

  /// Hearings grouped into numbered scans, oldest first.
  static func scans(of hearings: [PhoneReading]) -> [(number: Int, hearings: [PhoneReading])] {
    Dictionary(grouping: hearings) { scan(at: $0.milliseconds) }
      .map { ($0, $1) }.sorted { $0.0 < $1.0 }
  }

  mutating func step(
    _ hearings: [PhoneReading], scan: Int, in field: SignalField, _ scratch: inout Scratch
  ) {
    let signals = Self.signals(in: hearings, field: field)
    guard !signals.isEmpty else { return }
    let gap = lastScan.map { scan - $0 } ?? 0
    if gap * Self.scanMilliseconds > Self.historyMilliseconds { belief = [] }
    lastScan = scan
    for _ in 0..<(belief.isEmpty ? 0 : gap) { walk(field.grid, &scratch.chances) }
    weigh(by: signals, &scratch)
    learnLoudness(from: signals, &scratch.chances)
  }

  /// The geometric median on the likeliest floor, and the mean distance from it.
  func guess(in grid: CellGrid) -> (point: FloorPoint, spread: Double)? {
    var floors: [UInt32: Float] = [:]
    for (cell, chance) in belief { floors[grid.cells[cell].floor, default: 0] += chance }
    guard let (floor, total) = floors.max(by: { ($0.value, $0.key) < ($1.value, $1.key) }) else {
      return nil
    }
    let here = belief.filter { grid.cells[$0.cell].floor == floor }
      .map { (offset: grid.centers[$0.cell], weight: Double($0.chance / total)) }
    var median =
      here[0].offset + here.reduce(.zero) { $0 + ($1.offset - here[0].offset) * $1.weight }
    for _ in 0..<8 {
      var (sum, pulls) = (Offset.zero, 0.0)
      for (offset, weight) in here {
        let pull = weight / ((offset - median).squaredLength + 4).squareRoot()
        (sum, pulls) = (sum + offset * pull, pulls + pull)
      }
      median = sum / pulls
    }
    let spread = here.reduce(SurveyCell.meters) { $0 + ($1.offset - median).length * $1.weight }
    return (FloorPoint(floor: floor, x: median.x, y: median.y), spread)
  }

  /// One for each known device, strongest first, whatever the order of the hearings.
  private static func signals(in hearings: [PhoneReading], field: SignalField) -> [Signal] {
    var heard: [Transmitter: (device: SignalField.Device, count: Int, sum: Int, known: Int)] = [:]
    for hearing in hearings {
      guard let (transmitter, device) = field.device(for: hearing) else { continue }
      var entry = heard[transmitter] ?? (device, 0, 0, 0)
      entry.count += 1
      if hearing.signal.rssi != 0 {
        (entry.sum, entry.known) = (entry.sum + hearing.signal.strength, entry.known + 1)
      }
      heard[transmitter] = entry
    }
    let strongest = heard.map { transmitter, entry in
      (transmitter, entry, entry.known == 0 ? nil : Double(entry.sum) / Double(entry.known))
    }.sorted { ($1.2 ?? -100, $0.0) < ($0.2 ?? -100, $1.0) }.prefix(mostDevices)
    // Strong and repeated signals say more, and many devices less than their number.
    let common = trust * pow(Double(strongest.count) / 8, -0.3)
    return strongest.map { _, entry, rssi in
      let weight = pow(Double(min(entry.count, 20)), 0.4) * exp(0.03 * ((rssi ?? -90) + 85))
      return Signal(device: entry.device, rssi: rssi, weight: Float(common * weight))
    }
  }

  private mutating func walk(_ grid: CellGrid, _ chances: inout [Float]) {
    var reached: [Int] = []
    chances.withUnsafeMutableBufferPointer { [belief] chances in
      for (cell, chance) in belief where chance > 1e-9 {
        for move in grid.moves[cell] {
          if chances[Int(move.cell)] == 0 { reached.append(Int(move.cell)) }
          chances[Int(move.cell)] += chance * move.chance
        }
      }
    }
    belief = reached.map { ($0, chances[$0]) }
    for cell in reached { chances[cell] = 0 }
  }

  private mutating func weigh(by signals: [Signal], _ scratch: inout Scratch) {
    // A score is a likelihood's logarithm to base 2, plus 1 to mark the cell as touched.
    var touched = belief.map(\.cell)
    for (cell, chance) in belief { (scratch.scores[cell], scratch.chances[cell]) = (1, chance) }
    let surplus = surplusDecibels / (comparisons + Self.likeness)
    var gains = [Float](repeating: 0, count: signals.map(\.device.expectations.count).max() ?? 0)
    for signal in signals {
      let rssi = Float((signal.rssi ?? 0) - surplus)
      let sharpness: Float = signal.rssi == nil ? 0 : 1 / 330
      // Most of a request's time is here. With no bounds to check, the first loop is vectorized.
      let weight = signal.weight
      signal.device.expectations.withUnsafeBufferPointer { expectations in
        gains.withUnsafeMutableBufferPointer { gains in
          for index in 0..<expectations.count {
            let miss = rssi - expectations[index].rssi
            let fit = 1 / (1 + miss * miss * sharpness)
            let odds = expectations[index].share * fit * fit * fit * (1 / Self.stray)
            gains[index] = weight * roughLog2(1 + odds)
          }
        }
      }
      scratch.add(gains, at: signal.device.expectations, noting: &touched)
    }
    var best: Float = 0
    for cell in touched {
      scratch.scores[cell] += roughLog2(1 + scratch.chances[cell] / Self.jump)
      best = max(best, scratch.scores[cell])
    }
    let least = best + log2(Self.hopeless)
    belief = []
    for cell in touched {
      if scratch.scores[cell] > least { belief.append((cell, exp2(scratch.scores[cell] - best))) }
      (scratch.scores[cell], scratch.chances[cell]) = (0, 0)
    }
    let total = belief.reduce(0) { $0 + $1.chance }
    for index in belief.indices { belief[index].chance /= total }
  }

  /// Phones and pockets differ by several decibels, which would otherwise pass for distance.
  private mutating func learnLoudness(from signals: [Signal], _ chances: inout [Float]) {
    var (first, last) = (Int.max, Int.min)
    for (cell, chance) in belief {
      chances[cell] = chance
      (first, last) = (min(first, cell), max(last, cell))
    }
    for signal in signals {
      guard let rssi = signal.rssi else { continue }
      var (expected, weight): (Float, Float) = (0, 0)
      let all = signal.device.expectations
      for expectation in all[all.partitionPoint { $0.cell >= first }...] {
        if expectation.cell > last { break }
        expected += chances[Int(expectation.cell)] * expectation.rssi
        weight += chances[Int(expectation.cell)]
      }
      surplusDecibels += Double(weight) * rssi - Double(expected)
      comparisons += Double(weight)
    }
    for (cell, _) in belief { chances[cell] = 0 }
    // About a minute is remembered, since a phone leaves its pocket.
    (surplusDecibels, comparisons) = (surplusDecibels * 0.97, comparisons * 0.97)
  }
}

/// Within 0.01 for a number of 1 or more, and several times as fast as `log2`.
func roughLog2(_ number: Float) -> Float {
  let fraction = Float(bitPattern: number.bitPattern & 0x7F_FFFF | 0x3F80_0000) - 1
  let exponent = Float(Int32(truncatingIfNeeded: number.bitPattern >> 23) &- 127)
  return exponent + fraction * (1.3466 - 0.3466 * fraction)
}
