public import RestMapping

/// Changes to the owner's record of a beacon.
public struct BeaconEdit: Hashable, Sendable {
  /// What to do with one field.
  public enum Change<Value: Hashable & Sendable>: Hashable, Sendable {
    /// Leave it. On the wire the field is absent.
    case keep
    /// Give it this value.
    case set(Value)
    /// Remove it. On the wire the field is null.
    case clear

    /// The new value, if there is one.
    package var value: Value? { if case .set(let value) = self { value } else { nil } }
  }

  /// The owner's name for the beacon.
  public var name: Change<String>
  /// The surveyed position, which always wins over the estimate.
  public var coordinate: Change<Coordinate>
  /// The floor.
  public var floor: Change<String>
  /// The status; a beacon without one is active.
  public var status: Change<Beacon.Status>
  /// The owner's own fields, which are merged by name; a null value removes one.
  public var properties: Change<JSONObject>

  /// Makes an edit that touches only the fields given.
  public init(
    name: Change<String> = .keep, coordinate: Change<Coordinate> = .keep,
    floor: Change<String> = .keep, status: Change<Beacon.Status> = .keep,
    properties: Change<JSONObject> = .keep
  ) {
    self.name = name
    self.coordinate = coordinate
    self.floor = floor
    self.status = status
    self.properties = properties
  }
}

extension BeaconEdit: Codable {
  private enum CodingKeys: String, CodingKey, CaseIterable {
    case name, latitude, longitude, floor, status, properties
  }

  /// Decodes the wire form. A misspelt field is an error, since ignoring it would lose data.
  public init(from decoder: any Decoder) throws {
    try self.init(from: decoder, beside: ["id", "uuid", "major", "minor"])
  }

  init(from decoder: any Decoder, beside otherFields: [String]) throws {
    let known = CodingKeys.allCases.map(\.rawValue)
    let given = try decoder.container(keyedBy: AnyKey.self).allKeys.map(\.stringValue)
    if let unknown = given.first(where: { !known.contains($0) && !otherFields.contains($0) }) {
      throw InvalidValue(
        "unknown field \(unknown.quoted); a beacon has \(known.joined(separator: ", "))")
    }
    let fields = try decoder.container(keyedBy: CodingKeys.self)
    name = try fields.change(.name)
    properties = try fields.change(.properties)
    floor = try fields.change(.floor, Self.floor)
    status = try fields.change(.status, Beacon.Status.init(parsing:))
    let point = try Coordinate(
      optionalLongitude: fields.decodeIfPresent(Double.self, forKey: .longitude),
      latitude: fields.decodeIfPresent(Double.self, forKey: .latitude))
    let isGiven = fields.contains(.latitude) || fields.contains(.longitude)
    coordinate = point.map(Change.set) ?? (isGiven ? .clear : .keep)
  }

  /// Encodes the wire form.
  public func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: CodingKeys.self)
    if name != .keep { try fields.encode(name.value, forKey: .name) }
    if coordinate != .keep {
      try fields.encode(coordinate.value?.latitude, forKey: .latitude)
      try fields.encode(coordinate.value?.longitude, forKey: .longitude)
    }
    if floor != .keep { try fields.encode(floor.value, forKey: .floor) }
    if status != .keep { try fields.encode(status.value, forKey: .status) }
    if properties != .keep { try fields.encode(properties.value, forKey: .properties) }
  }

  private static func floor(_ value: JSONValue) throws -> String {
    guard let text = value.string ?? value.int?.description ?? value.double?.description else {
      throw InvalidValue("floor must be text or a number")
    }
    return text
  }
}

extension Beacon.Status {
  package init(parsing text: String) throws(InvalidValue) {
    guard let status = Self(rawValue: text) else {
      throw InvalidValue("status \(text.quoted) is not planned, active or retired")
    }
    self = status
  }
}

private struct AnyKey: CodingKey {
  let stringValue: String
  var intValue: Int? { nil }

  init(stringValue: String) { self.stringValue = stringValue }
  init?(intValue: Int) { nil }
}

extension KeyedDecodingContainer {
  fileprivate func change<Value: Decodable>(_ key: Key) throws -> BeaconEdit.Change<Value> {
    try change(key) { (value: Value) in value }
  }

  fileprivate func change<Raw: Decodable, Value>(
    _ key: Key, _ convert: (Raw) throws -> Value
  ) throws -> BeaconEdit.Change<Value> {
    guard contains(key) else { return .keep }
    return try decodeIfPresent(Raw.self, forKey: key).map { .set(try convert($0)) } ?? .clear
  }
}
