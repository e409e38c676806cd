import Foundation

/// One hearing of a beacon, and where the listener was.
package struct Reading: Sendable {
  /// The time since 1970.
  package var milliseconds: Int
  package var longitude: Double
  package var latitude: Double
  /// The radius of the listener's fix, in metres.
  package var accuracy: Double?
  /// In dBm. Zero and above mean unknown.
  package var rssi: Int?
  package var mac: UInt64?
  /// Who reported it, so that their readings can be forgotten.
  package var contributor: Int32

  package init(
    milliseconds: Int, longitude: Double, latitude: Double, accuracy: Double?, rssi: Int?,
    mac: UInt64?, contributor: Int32
  ) {
    self.milliseconds = milliseconds
    self.longitude = longitude
    self.latitude = latitude
    self.accuracy = accuracy
    self.rssi = rssi
    self.mac = mac
    self.contributor = contributor
  }
}

/// A received signal strength, and what it says about distance.
struct Signal: Hashable {
  /// In dBm, or zero if unknown.
  let rssi: Int8

  init(_ rssi: Int?) {
    self.rssi = Int8(clamping: min(rssi ?? 0, 0))
  }

  /// The dBm to rank and weigh by. Unknown counts as faint, and nothing is nearer than touching.
  var strength: Int { rssi == 0 ? -100 : min(Int(rssi), -30) }

  /// The distance in metres at which a common beacon, -60 dBm at 1 m, is this strong in the open.
  var range: Double { Self.ranges[-Int(rssi)] }

  /// A distance in metres that even a strong beacon is seldom beyond.
  var reach: Double { rssi == 0 ? 100 : 3 * range }

  private static let ranges: [Double] = (0...128).map { (loss: Int) in
    loss == 0 ? 10 : pow(10, Double(loss - 60) / 20)
  }
}

/// The factor that grows tenfold with every `softness` decibels.
func gain(decibels: Int, softness: Double) -> Double {
  exp(Double(decibels) * M_LN10 / softness)
}
