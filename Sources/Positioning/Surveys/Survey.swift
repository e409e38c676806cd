/// One radio: an identity and, where the listener gives it, a MAC address.
package struct Transmitter: Hashable, Comparable, Sendable {
  /// A hash of the identity.
  let identity: UInt64
  /// A hash of the address, below 2^40, or zero for none.
  package var address: UInt64

  package init(identity: [UInt8], mac: UInt64?) {
    let identity = stableHash(of: identity)
    self.init(hashed: identity, address: mac.map { max(scrambled($0 ^ identity) >> 24, 1) } ?? 0)
  }

  init(hashed identity: UInt64, address: UInt64) {
    self.identity = identity
    self.address = address
  }

  var withoutAddress: Transmitter { Transmitter(hashed: identity, address: 0) }

  package static func < (a: Transmitter, b: Transmitter) -> Bool {
    (a.identity, a.address) < (b.identity, b.address)
  }
}

/// One hearing by a surveyor whose place on the floor is known.
package struct SurveyReading: Hashable, Sendable {
  /// A fix that is any vaguer would blur the map more than it fills it.
  package static let worstAccuracy = 10.0
  private static let stretchMilliseconds = 60_000

  package let transmitter: Transmitter
  package let point: FloorPoint
  package let cell: SurveyCell
  package let rssi: Int
  /// A hash of its floor and minute, from 0 to below 2^62, which groups a stretch of a walk.
  package let stretch: Int
  /// The time since its stretch began.
  package let milliseconds: Int

  /// Nil without a signal strength, or for a point that is out of reach.
  package init?(_ transmitter: Transmitter, at point: FloorPoint, rssi: Int?, milliseconds: Int) {
    let (minute, rest) = max(milliseconds, 0)
      .quotientAndRemainder(dividingBy: Self.stretchMilliseconds)
    let stretch = Int(scrambled(scrambled(UInt64(minute)) &+ UInt64(point.floor)) >> 2)
    self.init(transmitter, at: point, rssi: rssi, stretch: stretch, milliseconds: rest)
  }

  package init?(
    _ transmitter: Transmitter, at point: FloorPoint, rssi: Int?, stretch: Int, milliseconds: Int
  ) {
    guard let cell = SurveyCell(point), let rssi, rssi < 0 else { return nil }
    self.transmitter = transmitter
    self.point = point
    self.cell = cell
    self.rssi = Signal(rssi).strength
    self.stretch = stretch
    self.milliseconds = milliseconds
  }
}

/// All that a venue's surveys have taught.
package struct Survey: Sendable {
  /// The most addresses of one identity with maps of their own. The others share the identity's.
  package static let mostAddresses = 1_024
  /// The most readings that are kept whole, in stretches, to measure accuracy by.
  package static let mostTrials = 32_000

  package var maps: [Transmitter: RadioMap]
  /// The number of readings in each cell.
  package var cells: [SurveyCell: Int]
  /// Whole stretches, which are also in the maps.
  package var trials: [SurveyReading]

  package init(maps: [Transmitter: RadioMap], cells: [SurveyCell: Int], trials: [SurveyReading]) {
    self.maps = maps
    self.cells = cells
    self.trials = trials
  }

  /// The survey of distinct readings, all at once.
  package init(_ readings: [SurveyReading]) {
    let surplus = Dictionary(grouping: Set(readings.map(\.transmitter)), by: \.identity)
      .mapValues { Self.surplus(among: $0.map(\.address)) }
    maps = Dictionary(grouping: readings) {
      let transmitter = $0.transmitter
      let isSurplus = surplus[transmitter.identity]?.contains(transmitter.address) == true
      return isSurplus ? transmitter.withoutAddress : transmitter
    }.mapValues { RadioMap($0) }
    cells = Dictionary(readings.map { ($0.cell, 1) }, uniquingKeysWith: +)
    let stretches = readings.map(\.stretch).sorted()
    let cutoff = stretches.dropFirst(Self.mostTrials).first ?? .max
    trials = readings.filter { $0.stretch < cutoff }
  }

  /// The addresses of one identity that get no map of their own. One that is surplus stays so.
  package static func surplus(among addresses: some Sequence<UInt64>) -> Set<UInt64> {
    let ranked = Set(addresses).filter { $0 != 0 }.sorted { scrambled($0) < scrambled($1) }
    return Set(ranked.dropFirst(mostAddresses))
  }
}
