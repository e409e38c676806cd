import Foundation
import RestMapping

/// An area between two meridians and two parallels, edges included.
///
/// When `west` is above `east`, the box crosses 180 degrees.
public struct BoundingBox: Hashable, Sendable {
  /// The western edge, in degrees.
  public let west: Double
  /// The southern edge, in degrees.
  public let south: Double
  /// The eastern edge, in degrees.
  public let east: Double
  /// The northern edge, in degrees.
  public let north: Double

  /// Checks that the corners are on Earth and that south is not above north.
  public init(west: Double, south: Double, east: Double, north: Double) throws(InvalidValue) {
    do {
      _ = try Coordinate(longitude: west, latitude: south)
      _ = try Coordinate(longitude: east, latitude: north)
    } catch {
      throw InvalidValue("\(error); a box is west,south,east,north")
    }
    guard south <= north else {
      throw InvalidValue("south \(south) is above north \(north); a box is west,south,east,north")
    }
    (self.west, self.south, self.east, self.north) = (west, south, east, north)
  }

  /// Its longitudes in one piece, or in two when it crosses 180 degrees.
  package var spans: [(west: Double, east: Double)] {
    west <= east ? [(west, east)] : [(west, 180), (-180, east)]
  }

  /// Whether the point is inside or on an edge.
  public func contains(_ point: Coordinate) -> Bool {
    guard south <= point.latitude, point.latitude <= north else { return false }
    return west <= east
      ? west <= point.longitude && point.longitude <= east
      : west <= point.longitude || point.longitude <= east
  }
}

extension BoundingBox: LosslessStringConvertible, Codable {
  /// Reads `west,south,east,north`, saying what is wrong with any other text.
  public init(parsing text: String) throws(InvalidValue) {
    let edges = try Self.edges(in: text)
    try self.init(west: edges[0], south: edges[1], east: edges[2], north: edges[3])
  }

  /// Takes longitudes beyond 180 degrees too, which a web map gives once it has been dragged there.
  package init(wrapping text: String) throws(InvalidValue) {
    let edges = try Self.edges(in: text)
    var (west, east) = (edges[0], edges[2])
    if east - west >= 360 {
      (west, east) = (-180, 180)
    } else if west <= east {
      (west, east) = (west.remainder(dividingBy: 360), east.remainder(dividingBy: 360))
    }
    try self.init(west: west, south: edges[1], east: east, north: edges[3])
  }

  private static func edges(in text: String) throws(InvalidValue) -> SIMD4<Double> {
    if let edges = SIMD4<Double>(plainNumbers: text) { return edges }
    let parts = text.utf8.split(separator: UInt8(ascii: ","), omittingEmptySubsequences: false)
    let edges = parts.map { String(Substring($0)) }.compactMap {
      Double(decimal: $0) ?? Double(decimal: $0.trimmingCharacters(in: .whitespaces))
    }
    guard parts.count == 4, edges.count == 4 else {
      throw InvalidValue("\(text.quoted) is not four numbers: west,south,east,north")
    }
    return SIMD4(edges)
  }

  /// Reads `west,south,east,north`.
  public init?(_ text: String) {
    try? self.init(parsing: text)
  }

  /// `west,south,east,north`.
  public var description: String { "\(west),\(south),\(east),\(north)" }

  /// Decodes `[west, south, east, north]`.
  public init(from decoder: any Decoder) throws {
    var edges = try decoder.unkeyedContainer()
    try self.init(
      west: edges.decode(Double.self), south: edges.decode(Double.self),
      east: edges.decode(Double.self), north: edges.decode(Double.self))
  }

  /// Encodes `[west, south, east, north]`.
  public func encode(to encoder: any Encoder) throws {
    try [west, south, east, north].encode(to: encoder)
  }
}

extension Double {
  /// Metres, without digits that mean nothing.
  package var toCentimeters: Double { (self * 100).rounded() / 100 }

  /// Reads a finite decimal number; `Double.init` would also take `nan` and `0x10`.
  package init?(decimal text: some StringProtocol) {
    guard text.utf8.allSatisfy("0123456789+-.eE".utf8.contains), let value = Double(text),
      value.isFinite
    else { return nil }
    self = value
  }
}
