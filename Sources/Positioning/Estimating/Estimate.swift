/// Where a beacon is.
package struct Estimate: Hashable, Sendable {
  /// Degrees, to seven decimals.
  package let longitude: Double
  package let latitude: Double
  /// The radius in metres, to one decimal, that holds the beacon about two times in three.
  package let accuracy: Double
  /// It was somewhere else, and has been heard here for less than 30 days.
  package let isMoved: Bool
  /// Several devices use its identity, so the position is that of only some of them.
  package let isShared: Bool
}

extension Estimate {
  private static let settlingSlots = 30 * Sample.slotsPerDay

  /// Takes sorted samples, and is nil for none.
  init?(_ samples: [Sample]) {
    guard let whereabouts = Whereabouts(samples) else { return nil }
    var place = whereabouts.current
    var arrival = whereabouts.arrival
    while let start = ShortMove.start(in: place) {
      place.samples.removeFirst(start)
      arrival = max(arrival ?? 0, place.samples[0].slot)
    }

    let centroid = Centroid(place)
    (longitude, latitude) = place.plane.position(at: centroid.offset)
    accuracy = centroid.radius.rounded(per: 10)
    isShared = whereabouts.alternates || Airtime.overlaps(in: samples)
    let lastSlot = place.samples[place.samples.count - 1].slot
    isMoved = !isShared && arrival.map { lastSlot - $0 < Self.settlingSlots } ?? false
  }
}
