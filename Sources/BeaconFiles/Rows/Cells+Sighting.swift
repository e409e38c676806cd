package import BeaconContract
package import Foundation
import RestMapping

/// What a listener says of a beacon: a sighting, but for where the listener was.
package struct Hearing: Equatable, Sendable {
  package let beacon: BeaconID
  /// Its name in the topic, or the address that it reports, spelled as `MACAddress` does.
  package var gateway: String?
  package var rssi: Int?
  package var txPower: Int?
  package var observedAt: Date?
  package var mac: MACAddress?
  package var battery: Int?
  package var voltage: Double?
  package var name: String?

  package func sighting(at coordinate: Coordinate) -> Sighting {
    var sighting = Sighting(
      beacon: beacon, coordinate: coordinate, rssi: rssi, txPower: txPower, observedAt: observedAt,
      mac: mac, battery: battery, name: name)
    sighting.voltage = voltage
    return sighting
  }

  package func sighting(by gateway: String) -> Sighting {
    var sighting = sighting(at: .nullIsland)
    sighting.gateway = gateway
    return sighting
  }
}

extension Cells {
  private static let wordsForGone: Set = [
    "off", "offline", "absent", "gone", "lost", "exit", "exited", "leave", "outside", "nothome",
    "didexitregion", "disappeared",
  ]

  /// Why this row is no sighting, if it is not.
  var omission: Omission? {
    // NeoStumbler also lists Eddystone beacons and sensors.
    if (layout.has(.scanAge) && self[.minor] == nil) || isWaypoint { return .otherDevice }
    return text(.presence).map(Vocabulary.word).map(Self.wordsForGone.contains) == true
      ? .gone : nil
  }

  var gateway: String? { row.gateway ?? text(.gateway) }

  func sighting(times: TimeReader, batteries: BatteryColumn, venues: Venues, report: Report) throws
    -> Sighting
  {
    let hearing = try hearing(times: times, batteries: batteries, report: report)
    let place = try venues.place(of: self)
    let coordinate = place.point == nil ? place.coordinate ?? options.position : .nullIsland
    guard coordinate != nil || gateway != nil else { throw InvalidValue("the position is missing") }
    var sighting = hearing.sighting(at: coordinate ?? .nullIsland)
    // Beside a position, a gateway would make new sightings of a file that was imported before.
    // So there it counts only in the form that `beacon sightings` writes.
    let isListing = options.position == nil && row.has("observedat") && row.has("gateway")
    if coordinate == nil || isListing { sighting.gateway = gateway }
    (sighting.venue, sighting.floor, sighting.point) = (place.venue, place.floor, place.point)
    sighting.accuracy = try decimal(.accuracy)
    sighting.isUntimed = text(.untimed)?.lowercased() == "true"
    if layout.has(.scanAge) {
      let (age, fixAge) = (try decimal(.scanAge) ?? 0, try decimal(.fixAge) ?? 0)
      sighting.observedAt = sighting.observedAt.map {
        Geosubmit.time(milliseconds: ($0.timeIntervalSince1970 * 1_000).rounded(), age: age)
      }
      sighting.accuracy = Geosubmit.accuracy(
        sighting.accuracy, secondsApart: (age - fixAge) / 1_000, speed: try decimal(.speed))
    }
    return sighting
  }

  func hearing(times: TimeReader, batteries: BatteryColumn, report: Report) throws -> Hearing {
    var hearing = Hearing(beacon: try identity(), gateway: gateway)
    hearing.rssi = try rounded(.rssi)
    hearing.txPower = try rounded(.txPower) ?? (try? advertisement())?.txPower
    hearing.observedAt = try time(times, report: report)
    (hearing.battery, hearing.voltage) = try batteries.read(self, report: report)
    // `beacon sightings` guards a name that a spreadsheet would run.
    hearing.name = self[.name].map {
      row.origin == .table ? SpreadsheetText.unguarded($0.text) : $0.text
    }
    if let text = text(.mac) {
      hearing.mac = MACAddress(text)
      if hearing.mac == nil {
        try report.warn(
          "line \(row.line): \(text.quoted) is not a MAC address; such values are left out",
          about: "mac")
      }
    }
    return hearing
  }

  private func time(_ times: TimeReader, report: Report) throws -> Date? {
    // A scanner's list says when it last heard each beacon, unless that is "2 min ago".
    let ownTime = layout[.time].map { !row.columns[$0].isInherited } ?? layout.has(.date)
    if !ownTime, let text = text(.lastSeen) {
      do { return try times.date(text, line: row.line, report: report) } catch is InvalidValue {}
    }
    guard let text = timeText else { return nil }
    if layout.isRanging, let date = CoreLocation.date(text) { return date }
    return try times.date(text, line: row.line, report: report)
  }
}

/// iOS's ranging logs, in which a beacon's `accuracy` is the range to it.
enum CoreLocation {
  /// The column of an `accuracy` that is a range, and not that of the fix.
  static func rangeColumn(in layout: Layout, _ columns: [Column]) -> Int? {
    guard let position = layout[.accuracy], !layout.isExport, columns[position].word == "accuracy",
      !columns[position].isMapped
    else { return nil }
    let owner = columns[position].owner
    let isBesideProximity = columns.indices.contains { other in
      columns[other].word == "proximity" && columns[other].owner == owner && layout[.uuid] != other
    }
    if isBesideProximity { return position }
    guard let fix = layout[.latitude] ?? layout[.point] ?? layout[.x] else { return position }
    // The fix's accuracy stands with the fix.
    return columns[fix].owner != owner
      && columns.contains { column in
        column.owner == columns[fix].owner && column.meanings.contains { $0.field == .accuracy }
      } ? position : nil
  }

  /// Swift's `JSONEncoder` writes seconds since 2001.
  static func date(_ text: String) -> Date? {
    guard let seconds = Double(text), (4e8..<1e9).contains(seconds) else { return nil }
    return Date(timeIntervalSinceReferenceDate: seconds)
  }
}
