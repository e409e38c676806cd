import Foundation

/// A beacon that a phone hears, and where that beacon is known to be.
package struct Heard: Sendable {
  package var longitude: Double
  package var latitude: Double
  /// The radius of the beacon's position, in metres.
  package var accuracy: Double
  /// In dBm. Zero and above mean unknown.
  package var rssi: Int?
  package var storey: Storey

  /// A position without an accuracy is taken as surveyed, and so as exact.
  package init(
    longitude: Double, latitude: Double, accuracy: Double?, rssi: Int?, storey: Storey = Storey()
  ) {
    self.longitude = longitude
    self.latitude = latitude
    self.accuracy = accuracy ?? 0
    self.rssi = rssi
    self.storey = storey
  }
}

/// Where a phone is.
package struct Fix: Hashable, Sendable {
  /// Degrees, to seven decimals.
  package let longitude: Double
  package let latitude: Double
  /// The radius in metres, to one decimal, that holds the phone about 19 times in 20.
  package let accuracy: Double
  package let storey: Storey
}

/// Places a phone by the beacons that it hears.
package enum Locator {
  /// The most beacons that are compared with one another, strongest first.
  private static let considered = 64
  private static let used = 10
  private static let groupMeters = 150.0
  private static let softness = 10.0

  private struct Beacon: Mark {
    let offset: Offset
    let accuracy: Double
    let signal: Signal
    let storey: Storey

    /// Only a very vague position is discounted: small differences in accuracy proved to be noise.
    var weight: Double {
      gain(decibels: signal.strength, softness: softness) / (accuracy * accuracy + 900)
    }
  }

  /// Nil if no beacon has a position on the globe. The order of `heard` does not matter.
  package static func locate(_ heard: [Heard]) -> Fix? {
    let strongest =
      heard
      .filter { abs($0.longitude) <= 180 && abs($0.latitude) <= 90 && abs($0.accuracy) < 1e7 }
      .sorted { rank($0) < rank($1) }.prefix(considered)
    // The largest group wins, and of equal ones the group around the strongest beacon.
    let groups = strongest.map { group(around: $0, in: strongest) }
    guard let group = groups.max(by: { $0.beacons.count < $1.beacons.count }) else { return nil }

    let beacons = Array(group.beacons.withoutStrays().prefix(used))
    let center = beacons.center
    let spread = beacons.weightedMean { ($0.offset - center).squaredLength }
    let error = beacons.weightedMean { $0.accuracy * $0.accuracy }
    let range = beacons[0].signal.range
    let radius = (25 + spread + 2 * error + 4 * range * range).squareRoot()
    let (longitude, latitude) = group.plane.position(at: center)
    let storey = Storey.elected(by: beacons.map { ($0.storey, $0.weight) })
    return Fix(
      longitude: longitude, latitude: latitude, accuracy: radius.rounded(per: 10), storey: storey)
  }

  private static func rank(_ heard: Heard) -> (Int, Double, Double, Double, Int8, Storey) {
    let signal = Signal(heard.rssi)
    return (
      -signal.strength, heard.accuracy, heard.longitude, heard.latitude, signal.rssi, heard.storey
    )
  }

  private static func group(
    around anchor: Heard, in heard: ArraySlice<Heard>
  ) -> (plane: Plane, beacons: [Beacon]) {
    let plane = Plane(longitude: anchor.longitude, latitude: anchor.latitude)
    let beacons = heard.map {
      Beacon(
        offset: plane.offset(longitude: $0.longitude, latitude: $0.latitude),
        accuracy: abs($0.accuracy), signal: Signal($0.rssi), storey: $0.storey)
    }
    return (plane, beacons.filter { $0.offset.length <= groupMeters })
  }
}
