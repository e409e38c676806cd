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
  /// The surveyed position in the venue's metres, in place of `coordinate`.
  public var point: PlanPoint?
  /// The id of its venue, which must exist.
  public var venue: Change<String> = .keep
  /// The floor.
  public var floor: Change<String>
  /// The status; a beacon without one is active.
  public var status: Change<Beacon.Status>
  /// Whether it is a tag, which moves.
  public var isMobile: Change<Bool> = .keep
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
  private static let x = AnyKey("x"), y = AnyKey("y")

  /// Decodes the wire form. A misspelt field is an error, since ignoring it would lose data.
  public init(from decoder: any Decoder) throws {
    try self.init(from: decoder, beside: ["id", "uuid", "major", "minor"])
  }

  init(from decoder: any Decoder, beside otherFields: [String]) throws {
    self.init()
    try decoder.refuseFields(
      otherThan: BeaconField.owners.map(\.name) + ["latitude", "longitude", "x", "y"],
      or: otherFields,
      of: "a beacon")
    let fields = try decoder.container(keyedBy: AnyKey.self)
    for field in BeaconField.owners where fields.contains(AnyKey(field.name)) {
      self[field] = try fields.holds(field.name) ? .set(field.value(in: fields)) : .clear
    }
    point = try PlanPoint(
      optionalX: fields.decodeIfPresent(Double.self, forKey: Self.x),
      y: fields.decodeIfPresent(Double.self, forKey: Self.y))
    let place = try Coordinate(
      optionalLongitude: fields.decodeIfPresent(Double.self, forKey: Self.longitude),
      latitude: fields.decodeIfPresent(Double.self, forKey: Self.latitude))
    guard place == nil || point == nil else { throw InvalidValue.twoPositions }
    let isGiven = [Self.latitude, Self.longitude, Self.x, Self.y].contains(where: fields.contains)
    coordinate = place.map(Change.set) ?? (isGiven && point == nil ? .clear : .keep)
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
    try fields.encodeIfPresent(point?.x, forKey: Self.x)
    try fields.encodeIfPresent(point?.y, forKey: Self.y)
  }
}

extension InvalidValue {
  static let twoPositions = InvalidValue("give either latitude and longitude or x and y, not both")
}
