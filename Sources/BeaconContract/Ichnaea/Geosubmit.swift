package import Foundation
package import RestMapping

/// Ichnaea's geosubmit reports, with an iBeacon's identity as NeoStumbler adds it or by its own names.
package enum Geosubmit {
  package static let listField = "items"

  /// The iBeacons in one report. Cells, Wi-Fi and other kinds of beacon are not ours, and give nothing.
  package static func sightings(in report: JSONNode) -> [Result<Sighting, InvalidValue>] {
    guard let heard = report["bluetoothBeacons"], heard.kind == .array else { return [] }
    let listener = Result { () throws(InvalidValue) in try Listener(in: report) }
    return heard.elements.compactMap { entry in
      guard let id = identity(of: entry) else { return nil }
      return Result { () throws(InvalidValue) in
        try sighting(of: id.get(), entry, by: listener.get())
      }
    }
  }

  /// Nil for an entry that is not an iBeacon or an AltBeacon.
  package static func identity(of entry: JSONNode) -> Result<BeaconID, InvalidValue>? {
    func number(_ field: String) -> Int? {
      entry[field].flatMap { $0.string.flatMap { Int($0) } ?? $0.int }
    }
    guard let uuid = entry["id1"]?.string ?? entry["uuid"]?.string,
      let major = number("id2") ?? number("major"), let minor = number("id3") ?? number("minor")
    else { return nil }
    return Result { () throws(InvalidValue) in try BeaconID(uuid: uuid, major: major, minor: minor)
    }
  }

  package static func signalStrength(of entry: JSONNode) -> Int? {
    entry["signalStrength"]?.quantity.flatMap { Int(exactly: max(-1_000, $0.rounded())) }
  }

  /// Widens a fix that was taken long before or after the beacon was heard.
  package static func accuracy(_ meters: Double?, secondsApart: Double, speed: Double?) -> Double? {
    guard abs(secondsApart) > 20, meters ?? 0 >= 0 else { return meters }
    let walkingSpeed = 1.4
    return ((meters ?? 0) + abs(secondsApart * (speed ?? walkingSpeed))).rounded()
  }

  /// When a beacon was heard. A time cut to midnight is a date, which no age turns into its eve.
  package static func time(milliseconds: Double, age: Double) -> Date {
    let isDate = milliseconds.truncatingRemainder(dividingBy: 86_400_000) == 0
    return Date(timeIntervalSince1970: (isDate ? milliseconds : milliseconds - age) / 1_000)
  }

  private static func sighting(of id: BeaconID, _ entry: JSONNode, by listener: Listener)
    -> Sighting
  {
    let age = entry["age"]?.quantity ?? 0
    return Sighting(
      beacon: id, coordinate: listener.coordinate,
      accuracy: accuracy(
        listener.accuracy, secondsApart: (age - listener.fixAge) / 1_000, speed: listener.speed),
      rssi: signalStrength(of: entry),
      observedAt: listener.timestamp.map { time(milliseconds: $0, age: age) },
      mac: entry["macAddress"]?.string.flatMap(MACAddress.init), name: entry["name"]?.string)
  }

  /// What a report says of all its beacons. It is read once, since each look-up scans the report.
  private struct Listener {
    let coordinate: Coordinate
    let timestamp: Double?
    let accuracy: Double?
    let speed: Double?
    let fixAge: Double

    init(in report: JSONNode) throws(InvalidValue) {
      guard let position = report["position"], let longitude = position["longitude"]?.quantity,
        let latitude = position["latitude"]?.quantity
      else { throw InvalidValue("the report has no position") }
      let time = report["timestamp"]?.quantity
      if let time, time < 1e12 {
        throw InvalidValue("timestamp \(time) is before 2001; it must be in milliseconds")
      }
      coordinate = try Coordinate(longitude: longitude, latitude: latitude)
      timestamp = time
      accuracy = position["accuracy"]?.quantity
      speed = position["speed"]?.quantity
      fixAge = position["age"]?.quantity ?? 0
    }
  }
}

extension JSONNode {
  /// A number, also where it is written as text.
  var quantity: Double? {
    guard let text = string else { return double }
    return Double(text.trimmingCharacters(in: .whitespaces)).flatMap { $0.isFinite ? $0 : nil }
  }
}
