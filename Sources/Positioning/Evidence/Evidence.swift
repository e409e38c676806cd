/// The few readings of a beacon that are worth keeping to place it.
///
/// Its size is bounded, and it depends only on the set of readings added: not on their order,
/// their batching or their repetition, and not on the clock. No bounded state can notice every
/// proof of sharing in every order, so it now and then asks for a day's readings again.
package struct Evidence: Hashable, Sendable {
  /// How far back, from the last hearing, signs of several devices count.
  static let sharingDays = 60

  /// Sorted and distinct.
  private(set) var samples: [Sample] = []
  /// The last day whose readings prove several devices, while that still counts.
  private var sharedDay: Int?

  package init() {}

  /// Nil unless the samples are sorted, distinct and few enough.
  init?(samples: [Sample]) {
    guard samples.count <= Retention.capacity,
      samples.indices.dropFirst().allSatisfy({ samples[$0 - 1] < samples[$0] })
    else { return nil }
    self.samples = samples
  }

  /// The periods, in milliseconds since 1970, whose earlier readings must be added again along
  /// with `readings`. There are none unless the address or the area changes.
  package func periodsToReread(adding readings: [Reading]) -> [Range<Int>] {
    guard !samples.isEmpty else { return [] }
    let new = readings.compactMap(Sample.init)
    let days = Clue.allCases.flatMap { $0.turning(new, after: samples) }.map(\.day)
    guard !days.isEmpty else { return [] }
    return Set(days).filter(isUnproven).sorted().map {
      $0 * Sample.millisecondsPerDay..<($0 + 1) * Sample.millisecondsPerDay
    }
  }

  /// Whether it has been placed, and only by readings from before that time.
  package func ends(before milliseconds: Int) -> Bool {
    samples.last.map { $0.slot < milliseconds / Sample.millisecondsPerSlot } == true
  }

  /// Takes readings into account. Those at 0/0, off the globe or worse than 100 m are ignored.
  package mutating func add(_ readings: [Reading]) {
    var new = readings.compactMap(Sample.init)
    new.sort()
    var merged: [Sample] = []
    merged.reserveCapacity(samples.count + new.count)
    var next = 0
    for sample in new {
      while next < samples.count, !(sample < samples[next]) {
        merged.append(samples[next])
        next += 1
      }
      if merged.last != sample { merged.append(sample) }
    }
    merged += samples[next...]
    samples = Retention.keep(from: merged)

    if let day = sharedDay, day < oldestDay { sharedDay = nil }
    var checkedDay: Int?
    for day in new.reversed().lazy.map(\.day)
    where exchange(&checkedDay, with: day) != day && isUnproven(day) {
      let hearings = merged.lazy.filter { $0.day == day }
      if Clue.allCases.contains(where: { $0.proves(hearings) }) { sharedDay = day }
    }
  }

  /// Drops the readings of a period, by one contributor or by all, and any proof of sharing, which
  /// may rest on them. Add the others again to bring back what still holds.
  package mutating func forget(contributor: Int32?, during period: Range<Int> = .min ..< .max) {
    samples.removeAll {
      $0.contributor == contributor ?? $0.contributor && period.contains($0.milliseconds)
    }
    sharedDay = nil
  }

  /// The same readings, each moved.
  package func carried(by move: (FloorFrame.Position) throws -> FloorFrame.Position) rethrows
    -> Self
  {
    var carried = self
    carried.samples = try Set(samples.compactMap { try $0.at(move(($0.longitude, $0.latitude))) })
      .sorted()
    return carried
  }

  /// Where the beacon is, or nil if no reading places it.
  package var estimate: Estimate? {
    let isShared = sharedDay != nil || Clue.address.proves(samples.drop { $0.day < oldestDay })
    return Estimate(samples, isProvenShared: isShared)
  }

  private var oldestDay: Int { (samples.last?.day ?? 0) - Self.sharingDays }

  private func isUnproven(_ day: Int) -> Bool { day >= oldestDay && day > sharedDay ?? -1 }
}

// MARK: - Stored form

// The form is a version byte and then little-endian 64-bit words: three for each sample, one more
// than the shared day or else zero, and a checksum. Version 1 has no word for the day.
extension Evidence {
  private static let version: UInt8 = 2

  package var bytes: [UInt8] {
    var words: [UInt64] = []
    words.reserveCapacity(3 * samples.count + 2)
    for sample in samples {
      let (first, second, third) = sample.words
      words.append(first.littleEndian)
      words.append(second.littleEndian)
      words.append(third.littleEndian)
    }
    words.append(UInt64((sharedDay ?? -1) + 1).littleEndian)
    words.append(Self.checksum(words[...]).littleEndian)
    return words.withUnsafeBytes { [Self.version] + $0 }
  }

  package init(bytes: [UInt8]) throws {
    let version = bytes.first ?? Self.version
    guard (1...Self.version).contains(version) else {
      throw Self.damage("version \(version) is unknown")
    }
    guard bytes.count % 24 == (version == 1 ? 9 : 17), bytes.count / 24 <= Retention.capacity else {
      throw Self.damage("it cannot be \(bytes.count) bytes long")
    }
    var words = [UInt64](repeating: 0, count: bytes.count / 8)
    words.withUnsafeMutableBytes { target in
      bytes.dropFirst().withUnsafeBytes { target.copyMemory(from: $0) }
    }
    guard words.last == Self.checksum(words.dropLast()).littleEndian else {
      throw Self.damage("the checksum does not match")
    }
    func word(_ index: Int) -> UInt64 { UInt64(littleEndian: words[index]) }
    let samples = try (0..<words.count / 3).map { index in
      guard let sample = Sample(words: (word(3 * index), word(3 * index + 1), word(3 * index + 2)))
      else { throw Self.damage("a reading is out of range") }
      return sample
    }
    guard let evidence = Evidence(samples: samples) else {
      throw Self.damage("the readings are out of order")
    }
    self = evidence
    if version == 1 {
      // Its flag must outlive the change of rule. The proof is no newer than the last address
      // but one.
      let recent = samples.filter { $0.day > oldestDay }
      guard Clue.spansOverlap(in: recent) else { return }
      sharedDay = Clue.address.lastHearings(in: recent).last.map { recent[$0.index].day }
    } else if word(words.count - 2) != 0 {
      sharedDay = Int(clamping: word(words.count - 2) - 1)
      guard sharedDay ?? 0 < 1 << 32 else { throw Self.damage("a day is out of range") }
    }
  }

  private static func damage(_ reason: String) -> DamagedState {
    DamagedState(subject: "evidence", reason: reason)
  }

  private static func checksum(_ words: ArraySlice<UInt64>) -> UInt64 {
    words.reduce(1) { $0 &* 31 &+ scrambled(UInt64(littleEndian: $1)) }
  }
}
