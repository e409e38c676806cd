public import RestMapping

extension Venue {
  /// A named area of a floor, such as a room or a shop. In JSON it is a GeoJSON Feature.
  public struct Zone: Hashable, Sendable {
    /// Several zones may have one name.
    public let name: String
    /// Each is an outline and then any holes, and each of those ends where it starts.
    public let polygons: [[[Coordinate]]]
    /// Its other GeoJSON properties.
    public let properties: JSONObject

    /// Checks that each ring is closed, encloses something and does not cross itself.
    public init(name: String, polygons: [[[Coordinate]]], properties: JSONObject = [:])
      throws(InvalidValue)
    {
      try self.init(name: name, rings: polygons, properties: properties)
      try checkShape()
    }

    /// Checks only what no rounding of a stored zone can break, so that one always loads.
    private init(name: String, rings polygons: [[[Coordinate]]], properties: JSONObject)
      throws(InvalidValue)
    {
      try name.checkAsLabel("a zone's name")
      guard !name.isEmpty else { throw InvalidValue("a zone needs properties.name") }
      let flaw = polygons.isEmpty || polygons.contains(where: \.isEmpty) ? "has no outline" : nil
      if let flaw = flaw ?? polygons.joined().lazy.compactMap(\.flawAsRing).first {
        throw InvalidValue("the polygon of zone \(name.quoted) \(flaw)")
      }
      (self.name, self.polygons, self.properties) = (name, polygons, properties)
    }

    package func checkShape() throws(InvalidValue) {
      guard let flaw = polygons.joined().lazy.compactMap(\.flawInShape).first else { return }
      throw InvalidValue("the polygon of zone \(name.quoted) \(flaw)")
    }

    private init(_ other: Self, polygons: [[[Coordinate]]]) {
      (name, self.polygons, properties) = (other.name, polygons, other.properties)
    }

    /// Whether the point is inside an outline, and in none of its holes.
    public func contains(_ point: Coordinate) -> Bool {
      polygons.contains { $0[0].encloses(point) && !$0.dropFirst().contains { $0.encloses(point) } }
    }

    package func moved(by move: (Coordinate) throws -> Coordinate) rethrows -> Self {
      Self(self, polygons: try polygons.map { try $0.map { try $0.map(move) } })
    }

    /// In square degrees, which will do to compare neighbours.
    fileprivate var area: Double {
      polygons.reduce(0) { $0 + $1[0].area - $1.dropFirst().reduce(0) { $0 + $1.area } }
    }
  }
}

extension Venue.Zone: Codable {
  private enum CodingKeys: String, CodingKey { case type, geometry, properties, coordinates }

  /// Decodes a Feature with a Polygon or a MultiPolygon, and `properties.name`.
  public init(from decoder: any Decoder) throws {
    let feature = try decoder.container(keyedBy: CodingKeys.self)
    var properties = try feature.decodeIfPresent(JSONObject.self, forKey: .properties) ?? [:]
    let name = properties["name"].flatMap { $0.string ?? $0.int?.description } ?? ""
    properties["name"] = nil
    let geometry = try feature.nestedContainer(keyedBy: CodingKeys.self, forKey: .geometry)
    let polygons =
      switch try geometry.decode(String.self, forKey: .type) {
      case "Polygon": [try geometry.decode([[Coordinate]].self, forKey: .coordinates)]
      case "MultiPolygon": try geometry.decode([[[Coordinate]]].self, forKey: .coordinates)
      case let other:
        throw InvalidValue(
          "zone \(name.quoted) is a \(other.quoted), not a Polygon or a MultiPolygon")
      }
    try self.init(name: name, rings: polygons, properties: properties)
  }

  /// Encodes a Feature.
  public func encode(to encoder: any Encoder) throws {
    var feature = encoder.container(keyedBy: CodingKeys.self)
    try feature.encode("Feature", forKey: .type)
    let members = [("name", JSONValue.string(name))] + properties.map { ($0.key, $0.value) }
    try feature.encode(JSONObject(members), forKey: .properties)
    var geometry = feature.nestedContainer(keyedBy: CodingKeys.self, forKey: .geometry)
    try geometry.encode(polygons.count == 1 ? "Polygon" : "MultiPolygon", forKey: .type)
    if polygons.count == 1 {
      try geometry.encode(polygons[0], forKey: .coordinates)
    } else {
      try geometry.encode(polygons, forKey: .coordinates)
    }
  }
}

/// The zones of one floor. In JSON it is a GeoJSON FeatureCollection.
package struct FloorZones: Codable, Sendable {
  private enum CodingKeys: String, CodingKey { case type, features }

  package let zones: [Venue.Zone]
  /// Smallest first.
  private let bounds: [(index: Int, x: ClosedRange<Double>, y: ClosedRange<Double>)]

  package init(_ zones: [Venue.Zone] = []) {
    self.zones = zones
    let areas = zones.map(\.area)
    bounds = zones.indices.sorted { (areas[$0], $0) < (areas[$1], $1) }.map { index in
      func range(_ axis: (Coordinate) -> Double) -> ClosedRange<Double> {
        let values = zones[index].polygons.flatMap { $0[0].map(axis) }
        return (values.min() ?? 0)...(values.max() ?? 0)
      }
      return (index, range(\.longitude), range(\.latitude))
    }
  }

  /// The smallest that holds the point.
  package func zone(at point: Coordinate) -> Venue.Zone? {
    bounds.first {
      $0.x.contains(point.longitude) && $0.y.contains(point.latitude)
        && zones[$0.index].contains(point)
    }.map { zones[$0.index] }
  }

  package init(from decoder: any Decoder) throws {
    let collection = try decoder.container(keyedBy: CodingKeys.self)
    guard collection.contains(.features) else {
      throw InvalidValue("zones must be a GeoJSON FeatureCollection, which has features")
    }
    var features = try collection.nestedUnkeyedContainer(forKey: .features)
    guard features.count ?? 0 <= Limits.zones else {
      throw InvalidValue("a floor has at most \(Limits.zones) zones")
    }
    var zones: [Venue.Zone] = []
    while !features.isAtEnd { zones.append(try features.decode(Venue.Zone.self)) }
    self.init(zones)
  }

  package func encode(to encoder: any Encoder) throws {
    var collection = encoder.container(keyedBy: CodingKeys.self)
    try collection.encode("FeatureCollection", forKey: .type)
    try collection.encode(zones, forKey: .features)
  }
}

/// A ring. A building is small enough for degrees to serve as a flat plane.
extension [Coordinate] {
  private var points: [PlanPoint] {
    map { PlanPoint(x: $0.longitude - self[0].longitude, y: $0.latitude - self[0].latitude) }
  }

  fileprivate var area: Double {
    let points = points
    return abs(zip(points, points.dropFirst()).reduce(0) { $0 + $1.0.cross($1.1) }) / 2
  }

  fileprivate func encloses(_ point: Coordinate) -> Bool {
    var isInside = false
    for (from, to) in zip(self, dropFirst())
    where (from.latitude > point.latitude) != (to.latitude > point.latitude) {
      let share = (point.latitude - from.latitude) / (to.latitude - from.latitude)
      if point.longitude < from.longitude + share * (to.longitude - from.longitude) {
        isInside.toggle()
      }
    }
    return isInside
  }

  fileprivate var flawAsRing: String? {
    guard count >= 4 else { return "has a ring of fewer than 4 points" }
    guard count <= Limits.ringPoints else {
      return "has a ring of more than \(Limits.ringPoints) points"
    }
    return first == last ? nil : "has a ring that is not closed: it must end where it starts"
  }

  fileprivate var flawInShape: String? {
    guard allSatisfy({ abs($0.longitude - self[0].longitude) < 180 }) else {
      return "crosses 180 degrees; cut it in two there"
    }
    if crossesItself { return "crosses itself" }
    return area > 1e-18 ? nil : "encloses nothing"
  }

  /// Compares each side only with those that overlap it from west to east.
  private var crossesItself: Bool {
    let points = points
    let sides = zip(points, points.dropFirst())
      .map { $0.x <= $1.x ? (west: $0, east: $1) : (west: $1, east: $0) }
      .sorted { $0.west.x < $1.west.x }
    func separates(
      _ side: (west: PlanPoint, east: PlanPoint), _ first: PlanPoint, _ second: PlanPoint
    ) -> Bool {
      let along = side.east - side.west
      // Drawings that were rounded overshoot by a hair. A centimetre is about 1e-7 degrees.
      let slack = 1e-7 * along.length
      let (one, other) = (along.cross(first - side.west), along.cross(second - side.west))
      return Swift.min(one, other) < -slack && Swift.max(one, other) > slack
    }
    return sides.indices.contains { index in
      let side = sides[index]
      return sides[(index + 1)...].prefix { $0.west.x <= side.east.x }.contains {
        separates(side, $0.west, $0.east) && separates($0, side.west, side.east)
      }
    }
  }
}
