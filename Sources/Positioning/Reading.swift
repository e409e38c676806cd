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
