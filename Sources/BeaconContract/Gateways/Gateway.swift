public import Foundation
import RestMapping

/// A receiver that stays in one place, and reports the beacons that it hears.
public struct Gateway: Hashable, Identifiable, Sendable {
  /// Its name in its MQTT topic, or its MAC address in the form `c2:00:00:00:00:01`.
  public package(set) var id: String
  /// Its name for people, if it was given one.
  public package(set) var name: String?
  /// Where it is. Without this, what it hears places nothing.
  public package(set) var coordinate: Coordinate?
  /// The same in its venue's metres, if it was given in those.
  public package(set) var point: PlanPoint?
  /// The id of its venue.
  public package(set) var venue: String?
  /// Its floor.
  public package(set) var floor: String?
  /// When it last heard something, or said that it was there.
  public package(set) var lastSeen: Date?
  /// False after its last will, after a long silence, and until it is first heard from.
  public package(set) var isOnline = false

  package init(id: String) {
    self.id = id
  }

  /// The one form of an id: a MAC address is the same in any spelling.
  package static func id(spelled text: String) throws(InvalidValue) -> String {
    guard !text.isEmpty else { throw InvalidValue("the gateway's id is empty") }
    try text.checkAsLabel("the gateway's id")
    return MACAddress(text)?.description ?? text
  }
}

extension Gateway: Codable {
  fileprivate enum CodingKeys: String, CodingKey {
    case id, name, latitude, longitude, x, y, venue, floor, online
    case lastSeen = "last_seen"
  }

  /// Decodes the wire form.
  public init(from decoder: any Decoder) throws {
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    id = try fields.decode(String.self, forKey: .id)
    name = try fields.decodeIfPresent(String.self, forKey: .name)
    (coordinate, point) = try fields.position()
    venue = try fields.decodeIfPresent(String.self, forKey: .venue)
    floor = try fields.decodeIfPresent(String.self, forKey: .floor)
    lastSeen = try fields.decodeIfPresent(Date.self, forKey: .lastSeen)
    isOnline = try fields.decode(Bool.self, forKey: .online)
  }

  /// Encodes the wire form.
  public func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: CodingKeys.self)
    try fields.encode(id, forKey: .id)
    try fields.encodeIfPresent(name, forKey: .name)
    try fields.encodeIfPresent(coordinate?.latitude, forKey: .latitude)
    try fields.encodeIfPresent(coordinate?.longitude, forKey: .longitude)
    try fields.encodeIfPresent(point?.x, forKey: .x)
    try fields.encodeIfPresent(point?.y, forKey: .y)
    try fields.encodeIfPresent(venue, forKey: .venue)
    try fields.encodeIfPresent(floor, forKey: .floor)
    try fields.encodeIfPresent(lastSeen, forKey: .lastSeen)
    try fields.encode(isOnline, forKey: .online)
  }
}

/// Changes to a gateway's record.
public struct GatewayEdit: Hashable, Codable, Sendable {
  /// Its name for people.
  public var name: BeaconEdit.Change<String>
  /// Where it is.
  public var coordinate: BeaconEdit.Change<Coordinate>
  /// Where it is in its venue's metres. If `coordinate` is set too, the two must agree.
  public var point: PlanPoint?
  /// The id of its venue, which must exist.
  public var venue: BeaconEdit.Change<String>
  /// Its floor.
  public var floor: BeaconEdit.Change<String>

  /// Makes an edit that touches only the fields given.
  public init(
    name: BeaconEdit.Change<String> = .keep, coordinate: BeaconEdit.Change<Coordinate> = .keep,
    point: PlanPoint? = nil, venue: BeaconEdit.Change<String> = .keep,
    floor: BeaconEdit.Change<String> = .keep
  ) {
    (self.name, self.coordinate, self.point) = (name, coordinate, point)
    (self.venue, self.floor) = (venue, floor)
  }

  /// Decodes the wire form, in which a gateway as it was read may be sent back.
  public init(from decoder: any Decoder) throws {
    try decoder.refuseFields(
      otherThan: ["name", "latitude", "longitude", "x", "y", "venue", "floor"],
      or: ["id", "last_seen", "online"], of: "a gateway")
    let fields = try decoder.container(keyedBy: Gateway.CodingKeys.self)
    func text(_ key: Gateway.CodingKeys) throws -> BeaconEdit.Change<String> {
      let text = try fields.decodeIfPresent(JSONValue.self, forKey: key)?.label(key.stringValue)
      try text?.checkAsLabel(key.stringValue)
      if let text, !text.isEmpty { return .set(text) }
      return fields.contains(key) ? .clear : .keep
    }
    let (place, meters) = try fields.position()
    let isGiven = [.latitude, .longitude, .x, .y].contains(where: fields.contains)
    try self.init(
      name: text(.name),
      coordinate: place.map { .set($0) } ?? (isGiven && meters == nil ? .clear : .keep),
      point: meters, venue: text(.venue), floor: text(.floor))
  }

  /// Encodes the wire form.
  public func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: Gateway.CodingKeys.self)
    if name != .keep { try fields.encode(name.value, forKey: .name) }
    if coordinate != .keep {
      try fields.encode(coordinate.value?.latitude, forKey: .latitude)
      try fields.encode(coordinate.value?.longitude, forKey: .longitude)
    }
    try fields.encodeIfPresent(point?.x, forKey: .x)
    try fields.encodeIfPresent(point?.y, forKey: .y)
    if venue != .keep { try fields.encode(venue.value, forKey: .venue) }
    if floor != .keep { try fields.encode(floor.value, forKey: .floor) }
  }
}

extension KeyedDecodingContainer<Gateway.CodingKeys> {
  fileprivate func position() throws -> (Coordinate?, PlanPoint?) {
    func number(_ key: Key) throws -> Double? { try decodeIfPresent(Double.self, forKey: key) }
    return try (
      Coordinate(optionalLongitude: number(.longitude), latitude: number(.latitude)),
      PlanPoint(optionalX: number(.x), y: number(.y))
    )
  }
}

/// A gateway's heartbeat, or its last will.
public struct Presence: Hashable, Codable, Sendable {
  private enum CodingKeys: String, CodingKey {
    case gateway
    case isOnline = "online"
    case observedAt = "observed_at"
  }

  /// The gateway's id.
  public var gateway: String
  /// False for a last will.
  public var isOnline: Bool
  /// When that was so. Without it, the server takes the time of receipt.
  public var observedAt: Date?

  /// Makes a report.
  public init(gateway: String, isOnline: Bool = true, observedAt: Date? = nil) {
    (self.gateway, self.isOnline, self.observedAt) = (gateway, isOnline, observedAt)
  }

  package func validate(now: Date) throws(InvalidValue) {
    try Sighting.check(time: observedAt, "observed_at", now: now)
  }
}

/// The body of `POST /v1/presence`.
package struct PresenceBatch: Codable, Sendable {
  package enum CodingKeys: String, CodingKey { case presence }

  package var presence: [Presence]

  package init(presence: [Presence]) {
    self.presence = presence
  }
}

package struct GatewayList: Codable, Sendable {
  package let gateways: [Gateway]

  package init(gateways: [Gateway]) {
    self.gateways = gateways
  }
}
