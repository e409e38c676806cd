import Foundation

/// A point in a venue's metres or a plan's pixels. In JSON it is `[x, y]`.
public struct PlanPoint: Hashable, Codable, Sendable {
  /// To the right.
  public var x: Double
  /// Upwards in metres, and downwards in pixels.
  public var y: Double

  /// Makes a point.
  public init(x: Double, y: Double) {
    (self.x, self.y) = (x, y)
  }

  /// Decodes `[x, y]`.
  public init(from decoder: any Decoder) throws {
    var numbers = try decoder.unkeyedContainer()
    (x, y) = try (numbers.decode(Double.self), numbers.decode(Double.self))
  }

  /// Encodes `[x, y]`.
  public func encode(to encoder: any Encoder) throws {
    try [x, y].encode(to: encoder)
  }

  /// Nil when both are absent; one without the other is an error.
  package init?(optionalX x: Double?, y: Double?) throws(InvalidValue) {
    if x == nil, y == nil { return nil }
    guard let x, let y else { throw InvalidValue("x and y must be given together") }
    self.init(x: x, y: y)
  }

  package var length: Double { hypot(x, y) }

  package static func - (first: Self, second: Self) -> Self {
    Self(x: first.x - second.x, y: first.y - second.y)
  }

  /// Above zero if `other` points to the left of this.
  func cross(_ other: Self) -> Double { x * other.y - y * other.x }
}

extension Venue {
  /// The point from which a venue's metres are counted, and the way in which they run.
  public struct Origin: Hashable, Codable, Sendable {
    private enum CodingKeys: String, CodingKey { case latitude, longitude, rotation }

    /// Where x and y are 0.
    public let coordinate: Coordinate
    /// The degrees by which the y axis is turned clockwise from north.
    public let rotation: Double

    private static let metersPerDegree = 6_371_008.8 * .pi / 180

    /// Checks the rotation, and that the point is not at a pole.
    public init(_ coordinate: Coordinate, rotation: Double = 0) throws(InvalidValue) {
      guard abs(rotation) <= 360 else {
        throw InvalidValue("rotation \(rotation) is outside -360 to 360 degrees")
      }
      guard abs(coordinate.latitude) < 89.9 else {
        throw InvalidValue("latitude \(coordinate.latitude) is too near a pole to have a north")
      }
      (self.coordinate, self.rotation) = (coordinate, rotation)
    }

    /// Decodes `latitude`, `longitude` and, if it is not 0, `rotation`.
    public init(from decoder: any Decoder) throws {
      try decoder.refuseFields(otherThan: ["latitude", "longitude", "rotation"], of: "an origin")
      let fields = try decoder.container(keyedBy: CodingKeys.self)
      try self.init(
        Coordinate(
          longitude: fields.decode(Double.self, forKey: .longitude),
          latitude: fields.decode(Double.self, forKey: .latitude)),
        rotation: fields.decodeIfPresent(Double.self, forKey: .rotation) ?? 0)
    }

    /// Encodes the wire form.
    public func encode(to encoder: any Encoder) throws {
      var fields = encoder.container(keyedBy: CodingKeys.self)
      try fields.encode(coordinate.latitude, forKey: .latitude)
      try fields.encode(coordinate.longitude, forKey: .longitude)
      try fields.encode(rotation, forKey: .rotation)
    }

    /// To eight decimals, which is a millimetre.
    package func coordinate(of point: PlanPoint) throws(InvalidValue) -> Coordinate {
      guard point.length <= Limits.venueMeters else {
        throw InvalidValue(
          "\(point.x), \(point.y) is more than \(Int(Limits.venueMeters)) metres from the origin")
      }
      let east = point.x * turn.cos + point.y * turn.sin
      let north = point.y * turn.cos - point.x * turn.sin
      let longitude = (coordinate.longitude + east / metersEast).remainder(dividingBy: 360)
      let latitude = coordinate.latitude + north / Self.metersPerDegree
      return try Coordinate(
        longitude: (longitude * 1e8).rounded() / 1e8, latitude: (latitude * 1e8).rounded() / 1e8)
    }

    package func point(of other: Coordinate) -> PlanPoint {
      let east = (other.longitude - coordinate.longitude).remainder(dividingBy: 360) * metersEast
      let north = (other.latitude - coordinate.latitude) * Self.metersPerDegree
      return PlanPoint(x: east * turn.cos - north * turn.sin, y: east * turn.sin + north * turn.cos)
    }

    private var metersEast: Double { Self.metersPerDegree * cos(coordinate.latitude * .pi / 180) }
    private var turn: (sin: Double, cos: Double) {
      (sin(rotation * .pi / 180), cos(rotation * .pi / 180))
    }
  }
}

/// The projective map between a picture and its four corners, which is how a browser draws it.
/// Points of the picture are shares of its width and height, from its top left.
package struct PlanFrame: Hashable, Sendable {
  private let topLeft: Venue.Origin
  private let across: PlanPoint
  private let down: PlanPoint
  /// Zero for a parallelogram.
  private let perspective: PlanPoint

  package init(corners: [Coordinate]) throws(InvalidValue) {
    guard corners.count == 4 else {
      throw InvalidValue("corners holds \(corners.count) points, and a plan has 4")
    }
    topLeft = try Venue.Origin(corners[0])
    let points = corners.map(topLeft.point)
    try Self.check(points)
    let (right, bottom) = (points[1] - points[2], points[3] - points[2])
    let skew = PlanPoint(x: 0, y: 0) - right - points[3]
    let scale = right.cross(bottom)
    perspective = PlanPoint(x: skew.cross(bottom) / scale, y: right.cross(skew) / scale)
    across = PlanPoint(x: points[1].x * (1 + perspective.x), y: points[1].y * (1 + perspective.x))
    down = PlanPoint(x: points[3].x * (1 + perspective.y), y: points[3].y * (1 + perspective.y))
  }

  private static func check(_ points: [PlanPoint]) throws(InvalidValue) {
    let sides = (0..<4).map { points[($0 + 1) % 4] - points[$0] }
    guard sides.allSatisfy({ (0.1...Limits.venueMeters / 2).contains($0.length) }) else {
      throw InvalidValue(
        "corners must lie 0.1 to \(Int(Limits.venueMeters / 2)) metres apart, longitude first")
    }
    // The sine of the turn at each corner.
    let turns = (0..<4).map { index in
      let (side, next) = (sides[index], sides[(index + 1) % 4])
      return side.cross(next) / (side.length * next.length)
    }
    if turns.allSatisfy({ $0 > 0 }) {
      throw InvalidValue(
        "corners run anticlockwise, which would mirror the plan; give them clockwise from its top "
          + "left, longitude first")
    }
    guard turns.allSatisfy({ $0 < -0.01 }) else {
      throw InvalidValue(
        "corners cross, fold or lie in a line; give them clockwise from the plan's top left")
    }
  }

  package func coordinate(of share: PlanPoint) throws(InvalidValue) -> Coordinate {
    let depth = try depth(at: share)
    return try topLeft.coordinate(
      of: PlanPoint(
        x: (across.x * share.x + down.x * share.y) / depth,
        y: (across.y * share.x + down.y * share.y) / depth))
  }

  package func share(of coordinate: Coordinate) throws(InvalidValue) -> PlanPoint {
    let point = topLeft.point(of: coordinate)
    let first = across - PlanPoint(x: point.x * perspective.x, y: point.y * perspective.x)
    let second = down - PlanPoint(x: point.x * perspective.y, y: point.y * perspective.y)
    let scale = first.cross(second)
    let share = PlanPoint(x: point.cross(second) / scale, y: first.cross(point) / scale)
    _ = try depth(at: share)
    return share
  }

  private func depth(at share: PlanPoint) throws(InvalidValue) -> Double {
    let depth = 1 + perspective.x * share.x + perspective.y * share.y
    guard depth > 0.01, depth.isFinite else {
      throw InvalidValue("the point is too far outside the plan")
    }
    return depth
  }
}

extension Venue.Plan {
  /// The corners that put two of its pixels at known places.
  package func corners(anchors: [FloorEdit.Anchor]) throws(InvalidValue) -> [Coordinate] {
    guard anchors.count == 2 else {
      throw InvalidValue("anchors holds \(anchors.count) points, and a plan is placed by 2")
    }
    let drawn = anchors[1].pixel - anchors[0].pixel
    let real = try Venue.Origin(anchors[0].position).point(of: anchors[1].position)
    guard drawn.length >= 1, real.length >= 0.1 else {
      throw InvalidValue("the two anchors must lie apart, both on the plan and in the world")
    }
    let rotation = (atan2(-drawn.y, drawn.x) - atan2(real.y, real.x)) * 180 / .pi
    return try corners(
      pixel: anchors[0].pixel, at: Venue.Origin(anchors[0].position, rotation: rotation),
      metersPerPixel: real.length / drawn.length)
  }

  /// The corners with one pixel at an origin, and the picture's top along its y axis.
  package func corners(pixel: PlanPoint, at origin: Venue.Origin, metersPerPixel scale: Double)
    throws(InvalidValue) -> [Coordinate]
  {
    guard scale > 0, max(width, height) * scale <= Limits.venueMeters / 2 else {
      throw InvalidValue(
        "at \(scale) metres a pixel the plan is not 0 to \(Int(Limits.venueMeters / 2)) metres wide"
      )
    }
    return try [(0, 0), (width, 0), (width, height), (0, height)].map { x, y throws(InvalidValue) in
      try origin.coordinate(of: PlanPoint(x: (x - pixel.x) * scale, y: (pixel.y - y) * scale))
    }
  }
}
