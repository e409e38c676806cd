/// Where a beacon is.
package struct Estimate: Hashable, Sendable {
  /// Degrees, to seven decimals.
  package let longitude: Double
  package let latitude: Double
  /// The radius in metres, to one decimal, that holds the beacon about two times in three.
  package let accuracy: Double
  /// Enough separate hearings agree on the position to rule out a wild fix. Until then it must
  /// not contradict a survey.
  package let isConfirmed: Bool
  /// It was somewhere else, and has been heard here for less than 30 days.
  package let isMoved: Bool
  /// Several devices use its identity, so the position is that of only some of them.
  package let isShared: Bool
}

extension Estimate {
  private static let settlingSlots = 30 * Sample.slotsPerDay

  /// Takes sorted samples, and is nil for none.
  init?(_ samples: [Sample], isProvenShared: Bool) {
    guard let whereabouts = Whereabouts(samples) else { return nil }
    var haunt = whereabouts.current
    var arrival = whereabouts.arrival
    while let start = ShortMove.start(in: haunt) {
      haunt.samples.removeFirst(start)
      arrival = max(arrival ?? 0, haunt.samples[0].slot)
    }

    let centroid = Centroid(haunt)
    (longitude, latitude) = haunt.plane.position(at: centroid.offset)
    accuracy = centroid.radius.rounded(per: 10)
    var agreeing = haunt.samples
    agreeing.removeAll {
      (haunt.plane.offset(of: $0) - centroid.offset).length > Haunt.fixError + 2 * centroid.radius
    }
    // One wrong fix does not last a day, so two hearings that far apart are enough.
    let span = (agreeing.last?.slot ?? 0) - (agreeing.first?.slot ?? 0)
    isConfirmed = agreeing.hearings.count >= Haunt.confirmingHearings || span > Sample.slotsPerDay
    isShared = isProvenShared || whereabouts.alternates
    let lastSlot = haunt.samples[haunt.samples.count - 1].slot
    isMoved = !isShared && arrival.map { lastSlot - $0 < Self.settlingSlots } ?? false
  }
}

/// Tells apart three causes of hearings in distant places: wild fixes, a move, and twins.
private struct Whereabouts {
  /// A trip away and back that is shorter than this was a phone stuck on a wrong fix.
  private static let excursionSlots = Sample.slotsPerDay / 24

  let current: Haunt
  /// The slot in which it was first heard here after being elsewhere.
  private(set) var arrival: Int?
  /// Whether it keeps being heard here and elsewhere by turns.
  private(set) var alternates = false

  private struct Stay {
    let haunt: Haunt
    let hearings: [Sample]

    /// The last slot that later hearings confirm, so that one stale fix cannot undo a move.
    var confirmedSlot: Int { hearings[hearings.count - Haunt.confirmingHearings].slot }
    var firstSlot: Int { hearings[0].slot }
    /// When hearings close in time first confirmed it, so that wrong dates cannot stretch a stay.
    var startSlot: Int {
      let runs = zip(hearings, hearings.dropFirst(Haunt.confirmingHearings - 1))
      return (runs.first { $1.day - $0.day < 10 }?.1 ?? hearings[0]).slot
    }
    var lastSlot: Int { hearings[hearings.count - 1].slot }
    private var strength: Int { hearings.reduce(.min) { max($0, $1.signal.strength) } }

    /// Whether these are a few hearings against many, made while the many went on or too soon
    /// after them. Faint ones must wait longer, and distant ones for as long as a flight takes.
    func isOutweighed(by other: Stay) -> Bool {
      guard hearings.count < 5, other.hearings.count >= 4 * hearings.count,
        startSlot >= other.startSlot
      else { return false }
      // A later date may mean any time of that day.
      if lastSlot > other.lastSlot, lastSlot % Sample.slotsPerDay == 0 { return false }
      let isFaint = strength <= other.strength - 15
      let flight = min(other.haunt.plane.offset(of: hearings[0]).length / 2500, 8640)
      let wait = max(isFaint ? 12 * excursionSlots : excursionSlots, Int(flight))
      let isAmid = other.hearings.contains { (firstSlot...lastSlot).contains($0.slot) }
      return lastSlot - other.lastSlot < wait && (isAmid || isFaint || lastSlot >= other.lastSlot)
    }
  }

  /// Takes sorted samples, and is nil for none.
  init?(_ samples: [Sample]) {
    let haunts = Haunt.all(in: samples)
    guard let largest = haunts.max(by: { $0.samples.count < $1.samples.count }) else { return nil }
    let confirmed = (haunts.count > 1 ? haunts : [])
      .map { Stay(haunt: $0, hearings: $0.samples.hearings) }
      .filter { $0.haunt.isConfirmed(by: $0.hearings) }
    var stays = confirmed.filter { !confirmed.contains(where: $0.isOutweighed) }
      .sorted { ($0.confirmedSlot, $0.hearings.count) < ($1.confirmedSlot, $1.hearings.count) }
    guard let stay = stays.popLast() else {
      current = largest
      return
    }
    current = stay.haunt
    alternates = Self.alternates(stay, with: stays)
    let left = stays.last {
      $0.startSlot <= stay.startSlot || $0.lastSlot - $0.firstSlot >= Self.excursionSlots
    }
    arrival = left.flatMap { left in stay.hearings.first { $0.slot > left.confirmedSlot }?.slot }
  }

  /// Away and back may be two moves. It takes a third change, resting on more than one fix.
  private static func alternates(_ stay: Stay, with others: [Stay]) -> Bool {
    let hearings = stay.hearings.map { ($0, true) } + others.flatMap(\.hearings).map { ($0, false) }
    // A date does not say what came first on the day of a move.
    let dayOfMove = stay.firstSlot / Sample.slotsPerDay
    let horizon = stay.lastSlot - Evidence.sharingDays * Sample.slotsPerDay
    let isHere = hearings.filter { $0.0.slot > horizon }
      .filter { $0.0.day != dayOfMove || $0.0.slot % Sample.slotsPerDay != 0 }
      .sorted { $0.0 < $1.0 }.map(\.1)
    let changes = zip(isHere, isHere.dropFirst()).count { $0 != $1 }
    return changes >= 3 && isHere.drop { !$0 }.count { !$0 } >= 2
  }
}
