import BeaconContract
import RestMapping
import SpatialIndex

/// The fields in which two bodies differ. Each property is a field, and so is the position as a whole.
struct RecordDifference {
  private let before: JSONObject
  private let after: JSONObject

  private enum Field: Hashable {
    case member(String)
    case property(String)

    var name: String {
      switch self {
      case .member(let name): name
      case .property(let name): "properties.\(name)"
      }
    }
  }

  private static let positionMembers = [
    "loc", "geometry", "latitude", "lat", "longitude", "lon", "lng", "long", "x", "y",
  ]

  init(from before: DocumentBody?, to after: DocumentBody?) throws {
    self.before = try before?.members() ?? [:]
    self.after = try after?.members() ?? [:]
  }

  private var changed: [Field] {
    func names(_ first: JSONObject, _ second: JSONObject) -> [String] {
      first.filter { second[$0.key] != $0.value }.map(\.key)
        + second.filter { first[$0.key] == nil }.map(\.key)
    }
    return names(before, after).flatMap { name -> [Field] in
      let (old, new) = (before[name] ?? [:], after[name] ?? [:])
      guard name == "properties", old != new, let old = old.object, let new = new.object else {
        return [.member(name)]
      }
      return names(old, new).map(Field.property)
    }
  }

  private static func value(of field: Field, in members: JSONObject) -> JSONValue? {
    switch field {
    case .member(let name): members[name]
    case .property(let name): members["properties"]?[name]
    }
  }

  private static func isOfPosition(_ field: Field) -> Bool {
    if case .member(let name) = field { positionMembers.contains(name) } else { false }
  }

  /// For people. A beacon's identity is no news.
  func listed(ofBeacon isBeacon: Bool) throws -> [RecordChange.Field] {
    var fields = changed
    if isBeacon { fields.removeAll(where: ["uuid", "major", "minor"].map(Field.member).contains) }
    var position: [RecordChange.Field] = []
    if fields.contains(where: Self.isOfPosition) {
      let points = try [before, after].map { members in
        try Position(in: DocumentBody(members).parsed()).map {
          JSONValue.array([$0.point.x, $0.point.y].map { .number(JSONNumber($0)) })
        }
      }
      if points[0] != points[1] {
        fields.removeAll(where: Self.isOfPosition)
        position = [RecordChange.Field("position", from: points[0], to: points[1])]
      }
    }
    return fields.map {
      RecordChange.Field(
        $0.name, from: Self.value(of: $0, in: before), to: Self.value(of: $0, in: after))
    } + position
  }

  /// The changed fields that another body has as they were before.
  func countReverted(in members: JSONObject) -> (reverted: Int, of: Int) {
    let fields = changed
    let count = fields.count { Self.value(of: $0, in: members) == Self.value(of: $0, in: before) }
    return (count, fields.count)
  }

  /// The fields that keep this from being taken back out of a later body.
  func conflicts(with later: JSONObject) -> [String] {
    var fields = changed
    // Metres mean nothing without their venue.
    let hasMeters = [before, after, later].contains { $0["x"] != nil }
    let position = (Self.positionMembers + (hasMeters ? ["venue"] : [])).map(Field.member)
    if fields.contains(where: position.contains) { fields += position }
    if let own = later["properties"], own.object == nil,
      fields.contains(where: { if case .property = $0 { true } else { false } })
    {
      return ["properties"]
    }
    let names = fields.filter { Self.value(of: $0, in: later) != Self.value(of: $0, in: after) }
      .map { Self.isOfPosition($0) ? "position" : $0.name }
    return Set(names).sorted()
  }

  /// A later body, with each changed field as it was before.
  func reverting(_ later: JSONObject) -> JSONObject {
    var members = later
    var properties: JSONObject?
    for field in changed {
      switch field {
      case .member(let name): members[name] = before[name]
      case .property(let name):
        if properties == nil { properties = later["properties"]?.object ?? [:] }
        properties?[name] = before["properties"]?[name]
      }
    }
    if let properties { members["properties"] = properties.isEmpty ? nil : .object(properties) }
    return members
  }
}

extension DocumentBody {
  func members() throws -> JSONObject { try parsed().value.object ?? [:] }

  /// As history shows it. A beacon's has its position as `/v1` takes it, whatever form it is stored in.
  func shown(ofBeacon isBeacon: Bool) throws -> JSONValue {
    var members = try members()
    if isBeacon, let position = Position(in: try parsed()) {
      for name in position.fields { members[name] = nil }
      members["latitude"] = .number(JSONNumber(position.point.y))
      members["longitude"] = .number(JSONNumber(position.point.x))
    }
    return .object(members)
  }
}
