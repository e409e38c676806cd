/// What can tell apart two devices that use one identity.
///
/// One device never returns to an address that it has rotated away from, and does not shuttle
/// between distant areas. So two sources that are heard by turns prove two devices.
enum Clue: CaseIterable {
  case address
  /// A square of the globe, some hundreds of metres wide.
  case area

  /// Two sources alone must take turns for longer than two phones' clocks are likely to differ.
  private static let clockErrorMilliseconds = 60_000
  /// Keeps the search linear, however many sources there are.
  private static let mostCompared = 64
  private static let (rowHeight, columnWidth, columns) = (40_000, 80_000, 45_000)

  /// How often each source must be heard. Wrong fixes are commoner than wrong addresses.
  private var turns: Int { self == .address ? 3 : 5 }
  /// The same for two alone within a day, to which two wrong clocks could give three turns.
  private var turnsOfPair: Int { max(turns, 4) }

  /// Among this many sources, two are rivals. Four areas can touch one another.
  var followed: Int { self == .address ? 2 : 5 }

  private func source(of sample: Sample) -> Int? {
    if self == .address { return sample.device == 0 ? nil : Int(sample.device) }
    guard sample.signal.rssi == 0 || sample.signal.strength >= -90 else { return nil }
    let isPolar = sample.north.magnitude > 750_000_000
    let column = isPolar ? 0 : (Int(sample.east) + 1_800_000_000) / Self.columnWidth % Self.columns
    return (Int(sample.north) + 900_000_000) / Self.rowHeight * Self.columns + column
  }

  private func areRivals(_ a: Int, _ b: Int) -> Bool {
    guard self == .area, a != b else { return a != b }
    let across = abs(a % Self.columns - b % Self.columns)
    return abs(a / Self.columns - b / Self.columns) > 1 || min(across, Self.columns - across) > 1
  }

  /// As is true of nearly all beacons, and settles every other question.
  private func hasOneSource(_ first: some Sequence<Sample>, _ second: [Sample] = []) -> Bool {
    var only: Int?
    func agrees(_ sample: Sample) -> Bool {
      guard let source = source(of: sample) else { return true }
      return exchange(&only, with: source) ?? source == source
    }
    return first.allSatisfy(agrees) && second.allSatisfy(agrees)
  }

  /// The last sample of each of the sources that were heard last.
  func lastHearings(in samples: [Sample]) -> [(source: Int, time: Int, index: Int)] {
    var lasts: [(source: Int, time: Int, index: Int)] = []
    for index in samples.indices.reversed() {
      guard let source = source(of: samples[index]) else { continue }
      let time = samples[index].milliseconds
      if let known = lasts.firstIndex(where: { $0.source == source }) {
        guard lasts[known].time < time else { continue }
        lasts.remove(at: known)
      }
      lasts.insert((source, time, index), at: lasts.firstIndex { $0.time < time } ?? lasts.count)
      if lasts.count > followed { lasts.removeLast() }
    }
    return lasts
  }

  /// The new samples that may add a turn. One that prolongs its source's last run cannot.
  func turning(_ new: [Sample], after kept: [Sample]) -> [Sample] {
    guard !hasOneSource(kept, new) else { return [] }
    let before = lastHearings(in: kept)
    let all = before + lastHearings(in: new)
    return new.filter { sample in
      guard let source = source(of: sample) else { return false }
      let since = min(before.first { $0.source == source }?.time ?? .min, sample.milliseconds)
      return all.contains { areRivals($0.source, source) && $0.time >= since }
    }
  }

  /// Whether the samples prove several devices. More samples never undo a proof.
  func proves(_ samples: some Sequence<Sample>) -> Bool {
    let spans = spans(in: samples).filter { $0.times.count >= turns }
    return spans.indices.contains { index in
      let span = spans[index]
      let partners = spans[(index + 1)...].prefix(Self.mostCompared).filter {
        $0.first <= span.last && areRivals($0.source, span.source) && span.takes(turns, with: $0)
      }
      let isLong = partners.contains {
        let overlap = min($0.last, span.last) - $0.first
        return overlap > Self.clockErrorMilliseconds
          && (overlap > Sample.millisecondsPerDay || span.takes(turnsOfPair, with: $0))
      }
      return isLong
        || self == .address && zip(partners, partners.dropFirst()).contains { $1.first < $0.last }
    }
  }

  /// The weaker test that the first stored form relied on: it kept only the ends of each span.
  static func spansOverlap(in samples: [Sample]) -> Bool {
    let spans = address.spans(in: samples).filter { $0.first < $0.last }
    return spans.indices.contains { index in
      let span = spans[index]
      let open = spans[..<index].filter { span.first < $0.last }
      return open.count >= 2
        || open.contains { min($0.last, span.last) - span.first > clockErrorMilliseconds }
    }
  }

  private struct Span {
    let source: Int
    /// Sorted and distinct.
    let times: [Int]

    var first: Int { times[0] }
    var last: Int { times[times.count - 1] }

    func takes(_ turns: Int, with other: Span) -> Bool {
      leads(other, for: turns) || other.leads(self, for: turns)
    }

    private func leads(_ other: Span, for turns: Int) -> Bool {
      var (leader, follower, now) = (times[...], other.times[...], Int.min)
      func hear(_ times: inout ArraySlice<Int>) -> Bool {
        times = times.drop { $0 < now }
        guard let next = times.popFirst() else { return false }
        now = next
        return true
      }
      return (0..<turns).allSatisfy { _ in hear(&leader) && hear(&follower) }
    }
  }

  /// In the order of their starts, and empty if there is only one source.
  private func spans(in samples: some Sequence<Sample>) -> [Span] {
    guard !hasOneSource(samples) else { return [] }
    let heard = samples.compactMap { sample in source(of: sample).map { ($0, sample.milliseconds) }
    }
    return Dictionary(grouping: heard) { $0.0 }
      .map { Span(source: $0, times: Set($1.map { $0.1 }).sorted()) }
      .sorted { ($0.first, $0.source) < ($1.first, $1.source) }
  }
}
