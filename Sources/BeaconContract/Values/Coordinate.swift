import Foundation

/// A point on Earth in WGS 84 degrees. In JSON it is `[longitude, latitude]`.
public struct Coordinate: Hashable, Sendable {
  /// Degrees east, from -180 to 180.
  public let longitude: Double
  /// Degrees north, from -90 to 90.
  public let latitude: Double

  /// Checks that the point is on Earth.
  public init(longitude: Double, latitude: Double) throws(InvalidValue) {
    guard abs(longitude) <= 180 else {
      throw InvalidValue("longitude \(longitude) is outside -180 to 180")
    }
    guard abs(latitude) <= 90 else {
      throw InvalidValue("latitude \(latitude) is outside -90 to 90")
    }
    // Adding zero turns -0 into 0, so that equal points are written alike.
    self.longitude = longitude + 0
    self.latitude = latitude + 0
  }

  /// The great-circle distance, on a sphere of radius 6,371,008.8 m.
  public func meters(to other: Coordinate) -> Double {
    let radians = Double.pi / 180
    let north = sin((other.latitude - latitude) * radians / 2)
    let east = sin((other.longitude - longitude) * radians / 2)
    let haversine =
      north * north + cos(latitude * radians) * cos(other.latitude * radians) * east * east
    return 2 * 6_371_008.8 * asin(min(1, haversine.squareRoot()))
  }

  /// Where devices without a fix say that they are.
  package static let nullIsland = Coordinate()

  private init() { (longitude, latitude) = (0, 0) }

  package var isNullIsland: Bool { longitude == 0 && latitude == 0 }
}

extension Coordinate: Codable {
  /// Decodes `[longitude, latitude]`.
  public init(from decoder: any Decoder) throws {
    var numbers = try decoder.unkeyedContainer()
    try self.init(longitude: numbers.decode(Double.self), latitude: numbers.decode(Double.self))
  }

  /// Encodes `[longitude, latitude]`.
  public func encode(to encoder: any Encoder) throws {
    var numbers = encoder.unkeyedContainer()
    try numbers.encode(longitude)
    try numbers.encode(latitude)
  }
}

extension Coordinate {
  /// Nil when both are absent; one without the other is an error.
  package init?(optionalLongitude longitude: Double?, latitude: Double?) throws(InvalidValue) {
    if longitude == nil, latitude == nil { return nil }
    guard let longitude, let latitude else {
      throw InvalidValue("latitude and longitude must be given together")
    }
    try self.init(longitude: longitude, latitude: latitude)
  }
}

extension Double {
  /// These metres, for a message.
  package var asDistance: String {
    self < 100
      ? String(format: "%.1f m", self)
      : self < 10_000 ? String(format: "%.0f m", self) : String(format: "%.0f km", self / 1_000)
  }
}
