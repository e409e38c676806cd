package import Foundation

/// What the sightings of a beacon add up to.
package struct Observed: Hashable, Sendable {
  /// Where the beacon is heard.
  package var estimate: Coordinate?
  /// The radius of the estimate, in metres.
  package var accuracy: Double?
  package var sightings: Int
  package var firstSeen: Date?
  package var lastSeen: Date?
  /// The last battery level reported, in percent.
  package var battery: Int?
  /// `moved` and `shared`; the other flags follow from the rest.
  package var flags: [Beacon.Flag]

  package init(
    estimate: Coordinate? = nil, accuracy: Double? = nil, sightings: Int = 0,
    firstSeen: Date? = nil, lastSeen: Date? = nil, battery: Int? = nil, flags: [Beacon.Flag] = []
  ) {
    self.estimate = estimate
    self.accuracy = accuracy
    self.sightings = sightings
    self.firstSeen = firstSeen
    self.lastSeen = lastSeen
    self.battery = battery
    self.flags = flags
  }

  package func validate(now: Date = Date()) throws(InvalidValue) {
    guard (0...1_000_000_000_000).contains(sightings) else {
      throw InvalidValue("sightings \(sightings) is outside 0 to 10^12")
    }
    if let accuracy, !(0...1e7).contains(accuracy) {
      throw InvalidValue("accuracy \(accuracy) is outside 0 to 10^7 metres")
    }
    try Sighting.check(battery: battery)
    try Sighting.check(time: firstSeen, "first_seen", now: now)
    try Sighting.check(time: lastSeen, "last_seen", now: now)
  }
}

extension Observed: Codable {
  private enum CodingKeys: String, CodingKey {
    case estimate, accuracy, sightings, battery, flags
    case firstSeen = "first_seen"
    case lastSeen = "last_seen"
  }

  /// Decodes the wire form, in which every field is optional.
  package init(from decoder: any Decoder) throws {
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    estimate = try fields.decodeIfPresent(Coordinate.self, forKey: .estimate)
    accuracy = try fields.decodeIfPresent(Double.self, forKey: .accuracy)
    sightings = try fields.decodeIfPresent(Int.self, forKey: .sightings) ?? 0
    firstSeen = try fields.decodeIfPresent(Date.self, forKey: .firstSeen)
    lastSeen = try fields.decodeIfPresent(Date.self, forKey: .lastSeen)
    battery = try fields.decodeRounded(.battery)
    flags = try fields.decodeIfPresent([Beacon.Flag].self, forKey: .flags) ?? []
  }
}
