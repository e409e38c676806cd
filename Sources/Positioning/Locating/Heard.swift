/// A beacon that a phone hears, and where that beacon is known to be.
package struct Heard: Sendable {
  package var longitude: Double
  package var latitude: Double
  /// The radius of the beacon's position, in metres.
  package var accuracy: Double
  /// In dBm. Zero and above mean unknown.
  package var rssi: Int?

  /// A position without an accuracy is taken as surveyed, and so as exact.
  package init(longitude: Double, latitude: Double, accuracy: Double?, rssi: Int?) {
    self.longitude = longitude
    self.latitude = latitude
    self.accuracy = accuracy ?? 0
    self.rssi = rssi
  }
}

/// Where a phone is.
package struct Fix: Hashable, Sendable {
  /// Degrees, to seven decimals.
  package let longitude: Double
  package let latitude: Double
  /// The radius in metres, to one decimal, that holds the phone about 19 times in 20.
  package let accuracy: Double
}
