package import Foundation
import RestMapping

/// One beacon to register, or to update if it is known.
public struct Registration: Hashable, Sendable {
  /// The beacon.
  public var id: BeaconID
  /// What to record about it.
  public var edit: BeaconEdit
  /// What another registry observed. It is taken only for a beacon that this one has never heard.
  package var observed: Observed?
  /// Of the exported row that this was read from.
  package var stamp: ExportStamp?

  /// Makes a registration.
  public init(id: BeaconID, edit: BeaconEdit = BeaconEdit()) {
    self.id = id
    self.edit = edit
  }

  /// The registration that gives this same row in another registry, apart from its photo.
  package init(copying beacon: Beacon) {
    let surveyed = beacon.source == .surveyed ? beacon.coordinate : nil
    var edit = BeaconEdit(coordinate: surveyed.map { .set($0) } ?? .keep)
    for field in BeaconField.owners { edit[field] = beacon[field].map { .set($0) } ?? .keep }
    if beacon.name == beacon.id.defaultName { edit.name = .keep }
    var observed = Observed(
      estimate: surveyed == nil ? beacon.coordinate : beacon.heardAt, accuracy: beacon.accuracy,
      sightings: beacon.sightings, firstSeen: beacon.firstSeen, lastSeen: beacon.lastSeen,
      battery: beacon.battery, flags: beacon.flags.filter { $0 == .moved || $0 == .shared })
    observed.voltage = beacon.voltage
    self.init(id: beacon.id, edit: edit)
    if observed != Observed() { self.observed = observed }
  }
}

extension Registration: Codable {
  private enum CodingKeys: String, CodingKey, CaseIterable {
    case id, uuid, major, minor, observed
    case stamp = "export_stamp"
  }

  /// Decodes an edit beside `uuid`, `major` and `minor`, or beside `id`.
  public init(from decoder: any Decoder) throws {
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    id =
      try fields.contains(.id) && !fields.contains(.uuid)
      ? fields.decode(BeaconID.self, forKey: .id) : BeaconID(fields: fields, .uuid, .major, .minor)
    edit = try BeaconEdit(from: decoder, beside: CodingKeys.allCases.map(\.rawValue))
    observed = try fields.decodeIfPresent(Observed.self, forKey: .observed)
    stamp = try fields.decodeIfPresent(String.self, forKey: .stamp).map {
      try ExportStamp(parsing: $0)
    }
  }

  /// Encodes the wire form.
  public func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: CodingKeys.self)
    try id.encode(to: &fields, .uuid, .major, .minor)
    try fields.encodeIfPresent(observed, forKey: .observed)
    try fields.encodeIfPresent(stamp?.description, forKey: .stamp)
    try edit.encode(to: encoder)
  }
}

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
  package var voltage: Double?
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
    try Sighting.check(battery: battery, voltage: voltage)
    try Sighting.check(time: firstSeen, "first_seen", now: now)
    try Sighting.check(time: lastSeen, "last_seen", now: now)
  }
}

extension Observed: Codable {
  private enum CodingKeys: String, CodingKey {
    case estimate, accuracy, sightings, battery, voltage, flags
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
    voltage = try fields.decodeIfPresent(Double.self, forKey: .voltage)
    flags = try fields.decodeIfPresent([Beacon.Flag].self, forKey: .flags) ?? []
  }
}
