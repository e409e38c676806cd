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
  private static let latitude = AnyKey("latitude"), longitude = AnyKey("longitude")

  /// Decodes the wire form. A misspelt field is an error, since ignoring it would lose data.
  public init(from decoder: any Decoder) throws {
    try self.init(from: decoder, beside: ["id", "uuid", "major", "minor"])
  }

  init(from decoder: any Decoder, beside otherFields: [String]) throws {
    self.init()
    try decoder.refuseFields(
      otherThan: BeaconField.owners.map(\.name) + ["latitude", "longitude"], or: otherFields,
      of: "a beacon")
    let fields = try decoder.container(keyedBy: AnyKey.self)
    for field in BeaconField.owners where fields.contains(AnyKey(field.name)) {
      self[field] = try fields.holds(field.name) ? .set(field.value(in: fields)) : .clear
    }
    let point = try Coordinate(
      optionalLongitude: fields.decodeIfPresent(Double.self, forKey: Self.longitude),
      latitude: fields.decodeIfPresent(Double.self, forKey: Self.latitude))
    let isGiven = fields.contains(Self.latitude) || fields.contains(Self.longitude)
    coordinate = point.map(Change.set) ?? (isGiven ? .clear : .keep)
  }

  /// Encodes the wire form.
  public func encode(to encoder: any Encoder) throws {
    var fields = encoder.container(keyedBy: AnyKey.self)
    for field in BeaconField.owners {
      if self[field] != .keep { try fields.encode(self[field].value, forKey: AnyKey(field.name)) }
      guard field == .name, coordinate != .keep else { continue }
      try fields.encode(coordinate.value?.latitude, forKey: Self.latitude)
      try fields.encode(coordinate.value?.longitude, forKey: Self.longitude)
    }
  }
}
