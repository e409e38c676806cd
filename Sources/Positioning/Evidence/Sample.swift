import Foundation

/// A usable reading, rounded to what is stored.
struct Sample: Hashable, Comparable {
  static let millisecondsPerSlot = 10_000
  static let slotsPerDay = 8640
  static let millisecondsPerDay = 86_400_000

  private static let worstAccuracy = 100.0
  private static let assumedAccuracy = 10.0
  private static let latestTime = 1 << 48 - 1

  let milliseconds: Int
  /// The 10 s period of its time. Readings within one mostly share a fix and its error.
  let slot: Int
  /// A hash of the MAC address, or zero for none.
  let device: UInt32
  let contributor: Int32
  /// How well it places the beacon, in hundredths of a decibel.
  let quality: Int16
  let signal: Signal
  private let halfMeters: UInt8
  /// In ten-millionths of a degree.
  let east: Int32
  let north: Int32

  var longitude: Double { Double(east) / 1e7 }
  var latitude: Double { Double(north) / 1e7 }
  var accuracy: Double { Double(halfMeters) / 2 }
  var day: Int { slot / Self.slotsPerDay }
  /// Its slot starts at midnight in some time zone, which is where times cut to a date fall.
  var mayBeDate: Bool { slot % 90 == 0 }

  /// Nil for a reading that places nothing.
  init?(_ reading: Reading) {
    let accuracy = reading.accuracy ?? Self.assumedAccuracy
    guard abs(reading.longitude) <= 180, abs(reading.latitude) <= 90,
      reading.longitude != 0 || reading.latitude != 0, accuracy >= 0, accuracy <= Self.worstAccuracy
    else { return nil }
    self.init(
      milliseconds: min(max(reading.milliseconds, 0), Self.latestTime),
      east: Int32((reading.longitude * 1e7).rounded()),
      north: Int32((reading.latitude * 1e7).rounded()), halfMeters: UInt8(accuracy * 2 + 0.5),
      signal: Signal(reading.rssi),
      device: reading.mac.map { max(UInt32(scrambled($0) >> 32), 1) } ?? 0,
      contributor: reading.contributor)
  }

  private init?(
    milliseconds: Int, east: Int32, north: Int32, halfMeters: UInt8, signal: Signal,
    device: UInt32, contributor: Int32
  ) {
    guard east.magnitude <= 1_800_000_000, north.magnitude <= 900_000_000,
      Int(halfMeters) < Self.penalties.count
    else { return nil }
    self.milliseconds = milliseconds
    self.east = east
    self.north = north
    self.halfMeters = halfMeters
    self.signal = signal
    self.device = device
    self.contributor = contributor
    slot = milliseconds / Self.millisecondsPerSlot
    quality = Int16(100 * signal.strength) - Self.penalties[Int(halfMeters)]
  }

  /// What each accuracy costs in quality: a fix twice as wide is worth 3 dB less.
  private static let penalties: [Int16] = (0...Int(2 * worstAccuracy)).map { (halves: Int) in
    Int16((500 * log10(Double(halves * halves) / 4 + 9)).rounded())
  }

  /// Nil off the globe.
  func at(_ position: FloorFrame.Position) -> Sample? {
    guard abs(position.longitude) <= 180, abs(position.latitude) <= 90 else { return nil }
    return Sample(
      milliseconds: milliseconds, east: Int32((position.longitude * 1e7).rounded()),
      north: Int32((position.latitude * 1e7).rounded()), halfMeters: halfMeters, signal: signal,
      device: device, contributor: contributor)
  }

  func hasPosition(of other: Sample) -> Bool { east == other.east && north == other.north }

  /// By slot, and within a slot best first.
  static func < (a: Sample, b: Sample) -> Bool {
    if a.slot != b.slot { return a.slot < b.slot }
    if a.quality != b.quality { return a.quality > b.quality }
    // Ordering equals by position would favour one side of the beacon.
    let (first, second) = (a.words, b.words)
    return (scrambled(first.1), first.0, first.2) < (scrambled(second.1), second.0, second.2)
  }
}

// MARK: - Stored form

extension Sample {
  typealias Words = (UInt64, UInt64, UInt64)

  var words: Words {
    let radio = UInt64(halfMeters) << 8 | UInt64(UInt8(bitPattern: signal.rssi))
    return (
      UInt64(milliseconds) << 16 | radio,
      UInt64(UInt32(bitPattern: east)) << 32 | UInt64(UInt32(bitPattern: north)),
      UInt64(device) << 32 | UInt64(UInt32(bitPattern: contributor))
    )
  }

  /// Nil if a field is out of range.
  init?(words: Words) {
    self.init(
      milliseconds: Int(words.0 >> 16), east: Int32(truncatingIfNeeded: words.1 >> 32),
      north: Int32(truncatingIfNeeded: words.1),
      halfMeters: UInt8(truncatingIfNeeded: words.0 >> 8),
      signal: Signal(Int(Int8(truncatingIfNeeded: words.0))), device: UInt32(words.2 >> 32),
      contributor: Int32(truncatingIfNeeded: words.2))
  }
}
