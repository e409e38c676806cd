import BeaconContract
import Foundation

extension Cells {
  /// NeoStumbler also lists Eddystone beacons and sensors.
  var isAnotherKindOfDevice: Bool { (layout.has(.scanAge) && self[.minor] == nil) || isWaypoint }

  /// `beacon sightings` guards a name that a spreadsheet would run.
  private var heardName: String? {
    let name = self[.name]?.text
    return row.origin == .table ? name.map(SpreadsheetText.unguarded) : name
  }

  func sighting(times: TimeReader, report: Report) throws -> Sighting {
    let beacon = try identity()
    guard let coordinate = try coordinate() ?? options.position else {
      throw InvalidValue("the position is missing")
    }
    var sighting = Sighting(
      beacon: beacon, coordinate: coordinate, accuracy: try decimal(.accuracy),
      rssi: try rounded(.rssi),
      txPower: try rounded(.txPower) ?? (try? advertisement())?.txPower,
      observedAt: try timeText.map { try times.date($0, line: row.line, report: report) },
      battery: try rounded(.battery), name: heardName)
    sighting.isUntimed = text(.untimed)?.lowercased() == "true"
    if let text = text(.mac) {
      sighting.mac = MACAddress(text)
      if sighting.mac == nil {
        try report.warn(
          "line \(row.line): \(text.quoted) is not a MAC address; such values are left out",
          about: "mac")
      }
    }
    if layout.has(.scanAge) {
      let (age, fixAge) = (try decimal(.scanAge) ?? 0, try decimal(.fixAge) ?? 0)
      sighting.observedAt = sighting.observedAt.map {
        Date(timeIntervalSince1970: (($0.timeIntervalSince1970 * 1_000).rounded() - age) / 1_000)
      }
      sighting.accuracy = Geosubmit.accuracy(
        sighting.accuracy, secondsApart: (age - fixAge) / 1_000, speed: try decimal(.speed))
    }
    return sighting
  }
}
