/// Tells apart three causes of hearings in distant places: wild fixes, a move, and twins.
struct Whereabouts {
  /// How far back, from the last hearing, signs of several devices count.
  static let sharingSlots = 60 * Sample.slotsPerDay
  /// A trip away and back that is shorter than this was a phone stuck on a wrong fix.
  private static let excursionSlots = Sample.slotsPerDay / 24

  let current: Place
  /// The slot in which it was first heard here after being elsewhere.
  private(set) var arrival: Int?
  /// Whether it keeps being heard here and elsewhere by turns.
  private(set) var alternates = false

  private struct Stay {
    let place: Place
    let hearings: [Sample]

    /// The last slot that later hearings confirm, so that one stale fix cannot undo a move.
    var confirmedSlot: Int { hearings[hearings.count - Place.confirmingHearings].slot }
    var firstSlot: Int { hearings[0].slot }
    var lastSlot: Int { hearings[hearings.count - 1].slot }
  }

  /// Takes sorted samples, and is nil for none.
  init?(_ samples: [Sample]) {
    let places = Place.all(in: samples)
    guard let largest = places.max(by: { $0.samples.count < $1.samples.count }) else { return nil }
    var stays = (places.count > 1 ? places : [])
      .map { Stay(place: $0, hearings: $0.samples.hearings) }
      .filter { $0.hearings.count >= Place.confirmingHearings }
      .sorted { ($0.confirmedSlot, $0.hearings.count) < ($1.confirmedSlot, $1.hearings.count) }
    guard let stay = stays.popLast() else {
      current = largest
      return
    }
    current = stay.place
    alternates = Self.alternates(stay, with: stays)
    let left = stays.last {
      $0.firstSlot <= stay.firstSlot || $0.lastSlot - $0.firstSlot >= Self.excursionSlots
    }
    arrival = left.flatMap { left in stay.hearings.first { $0.slot > left.confirmedSlot }?.slot }
  }

  /// Away and back may be two moves. It takes a third change, resting on more than one fix.
  private static func alternates(_ stay: Stay, with others: [Stay]) -> Bool {
    let hearings = stay.hearings.map { ($0, true) } + others.flatMap(\.hearings).map { ($0, false) }
    let isHere = hearings.filter { $0.0.slot > stay.lastSlot - sharingSlots }
      .sorted { $0.0 < $1.0 }.map(\.1)
    let changes = zip(isHere, isHere.dropFirst()).count { $0 != $1 }
    return changes >= 3 && isHere.drop { !$0 }.count { !$0 } >= 2
  }
}
