/// A floor of a venue. Either may be unknown.
package struct Storey: Hashable, Comparable, Sendable {
  package var venue: String?
  package var floor: String?

  package init(venue: String? = nil, floor: String? = nil) {
    self.venue = venue
    self.floor = floor
  }

  package static func < (a: Storey, b: Storey) -> Bool {
    (a.venue ?? "", a.floor ?? "") < (b.venue ?? "", b.floor ?? "")
  }

  /// The venue with the most weight, and the floor with the most in it. Those that name none
  /// abstain, and they prevail only if they hold nine tenths of the weight.
  static func elected(by votes: [(storey: Storey, weight: Double)]) -> Storey {
    func winner(_ votes: [(name: String?, weight: Double)]) -> String? {
      let totals = Dictionary(votes.map { ($0.name, $0.weight) }, uniquingKeysWith: +)
      let named = totals.compactMap { name, weight in name.map { (weight, $0) } }.max { $0 < $1 }
      return named.flatMap { $0.0 * 9 > totals[nil] ?? 0 ? $0.1 : nil }
    }
    let venue = winner(votes.map { ($0.storey.venue, $0.weight) })
    let inside = votes.filter { $0.storey.venue == venue || $0.storey.venue == nil }
    return Storey(venue: venue, floor: winner(inside.map { ($0.storey.floor, $0.weight) }))
  }
}

/// The floors on which a beacon was heard, which show its own.
package struct FloorTally: Sendable {
  /// A beacon that is never this loud may have been heard only through a ceiling.
  private static let nearRSSI = -75

  private var storeys: [Storey: (count: Int, loudest: Int)] = [:]

  package init() {}

  package mutating func add(_ storey: Storey, count: Int, loudest: Int) {
    let old = storeys[storey] ?? (0, .min)
    storeys[storey] = (old.count + count, max(old.loudest, loudest))
  }

  /// The venue that two thirds of the sightings name, and the floor of most of those where it was
  /// loud. Signals pass through ceilings, so a floor takes three sightings.
  package var storey: Storey {
    func leader(_ counts: [(String?, Int)], share: Double, fewest: Int) -> String? {
      let totals = Dictionary(counts, uniquingKeysWith: +)
      let least = share * Double(totals.values.reduce(0, +))
      return totals.first { $0.value >= fewest && Double($0.value) > least }?.key
    }
    let named = storeys.filter { $0.key.venue != nil }
    let venue = leader(named.map { ($0.key.venue, $0.value.count) }, share: 2 / 3, fewest: 1)
    let loud = storeys.filter {
      $0.key.venue == venue && $0.key.floor != nil && $0.value.loudest > Self.nearRSSI
    }
    return Storey(
      venue: venue,
      floor: leader(loud.map { ($0.key.floor, $0.value.count) }, share: 0.5, fewest: 3))
  }
}
