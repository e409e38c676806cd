import Foundation

/// One reading by a phone that wants to know where it is.
package struct PhoneReading: Sendable {
  package let transmitter: Transmitter
  /// On any one clock. Scans begin at its even seconds.
  package let milliseconds: Int
  /// Several devices use the identity, so only an address with a map of its own can help.
  package let isShared: Bool
  /// Where the beacon is, if that is known and can be relied on. Its `rssi` is not read.
  package let landmark: Heard?
  let signal: Signal

  package init(
    _ transmitter: Transmitter, rssi: Int?, milliseconds: Int, isShared: Bool = false,
    landmark: Heard? = nil
  ) {
    self.transmitter = transmitter
    self.milliseconds = min(max(milliseconds, -1 << 50), 1 << 50)
    self.isShared = isShared
    self.landmark = landmark
    signal = Signal(rssi)
  }

  /// The time to give a reading of that age, so that the last scan ends now.
  package static func milliseconds(age: Int?) -> Int { -max(age ?? 0, 1) }
}

/// Follows a phone: by a venue's survey where that knows what the phone hears, and otherwise by
/// the beacons' positions.
package struct PhoneTracker: Sendable {
  /// The readings that choose the method, and that place a phone without a survey.
  private static let recentMilliseconds = 10_000
  /// A device that is this much louder than the surveyor ever heard it is heard from elsewhere.
  private static let strangeDecibels = 15.0
  private static let mostHearings = 20_000

  private let models: [VenueModel]
  /// Those of the last 30 seconds.
  private var hearings: [PhoneReading] = []
  /// The filter has taken the scans before `nextScan`, which were complete.
  private var walk: (model: Int, filter: WalkFilter, nextScan: Int)?

  package init(models: [VenueModel]) {
    self.models = models
  }

  /// One answer from a phone's last readings, in any order.
  package static func locate(_ hearings: [PhoneReading], models: [VenueModel]) -> Fix? {
    var tracker = PhoneTracker(models: models)
    tracker.hear(hearings)
    return tracker.fix()
  }

  /// Takes readings as they come. One from before the scan of the last fix may be too late.
  package mutating func hear(_ new: [PhoneReading]) {
    hearings += new
    let newest = hearings.reduce(Int.min / 2) { max($0, $1.milliseconds) }
    hearings.removeAll { $0.milliseconds < newest - WalkFilter.historyMilliseconds }
    hearings.removeFirst(max(hearings.count - Self.mostHearings, 0))
  }

  /// Where the phone was at its last reading, or nil if nothing that it hears is known.
  package mutating func fix() -> Fix? {
    let recent = Self.recent(
      hearings.filter { hearing in
        hearing.landmark != nil || models.contains { $0.field.device(for: hearing) != nil }
      })
    let claims = models.indices.map { (model: $0, claim: claim(of: models[$0], to: recent)) }
    let best = claims.filter { $0.claim.known > 0 }.max {
      ($0.claim.known, models[$1.model].venue) < ($1.claim.known, models[$0.model].venue)
    }
    if let best, best.claim.known >= 2 * best.claim.strange, let fix = follow(in: best.model) {
      return fix
    }
    return Locator.locate(Self.landmarks(in: recent)) ?? best.flatMap { follow(in: $0.model) }
  }

  private static func recent(_ hearings: [PhoneReading]) -> [(hearing: PhoneReading, age: Int)] {
    let newest = hearings.reduce(Int.min / 2) { max($0, $1.milliseconds) }
    return hearings.map { ($0, newest - $0.milliseconds) }.filter { $0.1 <= recentMilliseconds }
  }

  /// How much of what is heard the survey knows, and how much says that the phone is beyond it.
  /// Whole numbers keep the sums free of the readings' order.
  private func claim(of model: VenueModel, to recent: [(hearing: PhoneReading, age: Int)])
    -> (known: Int, strange: Int)
  {
    var (known, strange) = (0, 0)
    for (hearing, _) in recent {
      let weight = 1 + Int(gain(decibels: hearing.signal.strength + 100, softness: 20))
      let loudest = model.field.device(for: hearing)?.device.loudest
      if loudest != nil { known += weight }
      let isStrange = Double(hearing.signal.strength) > (loudest ?? -999) + Self.strangeDecibels
      if isStrange, hearing.landmark != nil { strange += weight }
    }
    return (known, strange)
  }

  private mutating func follow(in index: Int) -> Fix? {
    let model = models[index]
    let resumed = walk?.model == index ? walk : nil
    var filter = resumed?.filter ?? WalkFilter()
    let nextScan = resumed?.nextScan ?? .min
    let fresh = hearings.filter { WalkFilter.scan(at: $0.milliseconds) >= nextScan }
    var scratch = WalkFilter.Scratch(for: model.field)
    for scan in WalkFilter.scans(of: fresh) {
      // The last scan may still grow, so the filter is kept as it was before it.
      walk = (index, filter, scan.number)
      filter.step(scan.hearings, scan: scan.number, in: model.field, &scratch)
    }
    return model.fix(from: filter)
  }

  /// Each beacon once, with the mean of its signals. Newer ones count for more, and a beacon that
  /// is no longer heard fades by a decibel a second.
  private static func landmarks(in recent: [(hearing: PhoneReading, age: Int)]) -> [Heard] {
    Dictionary(grouping: recent, by: \.hearing.transmitter.identity).values.compactMap { readings in
      guard var landmark = readings[0].hearing.landmark else { return nil }
      var (sum, weights, age) = (0, 0, Int.max)
      for reading in readings where reading.hearing.signal.rssi != 0 {
        let weight = 32 >> (reading.age / WalkFilter.scanMilliseconds)
        (sum, weights) = (sum + weight * Int(reading.hearing.signal.rssi), weights + weight)
        age = min(age, reading.age)
      }
      landmark.rssi = weights == 0 ? nil : sum / weights - max(age / 1000 - 1, 0)
      return landmark
    }
  }
}
