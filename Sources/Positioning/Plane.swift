import Foundation

/// Metres along the two axes of a ``Plane``.
typealias Offset = SIMD2<Double>

extension Offset {
  var squaredLength: Double { x * x + y * y }
  var length: Double { squaredLength.squareRoot() }
}

/// A flat map that is true near its origin, also across 180° and over a pole.
struct Plane {
  static let metersPerDegree = 6_371_008.8 * Double.pi / 180

  private let longitude: Double
  private let latitude: Double
  private let metersPerDegreeEast: Double
  /// Near a pole the map is centred on the pole, with meridians as spokes.
  private var isPolar: Bool { abs(latitude) > 89 }
  private var pole: Double { latitude > 0 ? 90 : -90 }

  init(longitude: Double, latitude: Double) {
    self.longitude = longitude
    self.latitude = latitude
    metersPerDegreeEast = Self.metersPerDegree * cos(latitude * .pi / 180)
  }

  func offset(longitude: Double, latitude: Double) -> Offset {
    let east = Self.wrapped(longitude - self.longitude)
    guard isPolar else {
      return Offset(east * metersPerDegreeEast, (latitude - self.latitude) * Self.metersPerDegree)
    }
    let (spoke, angle) = (abs(pole - latitude), east * .pi / 180)
    let degrees = Offset(spoke * sin(angle), spoke * cos(angle) - abs(pole - self.latitude))
    return degrees * Self.metersPerDegree
  }

  /// The position at an offset, to seven decimals.
  func position(at offset: Offset) -> (longitude: Double, latitude: Double) {
    var east = offset.x / metersPerDegreeEast
    var north = latitude + offset.y / Self.metersPerDegree
    if isPolar {
      let fromPole = offset / Self.metersPerDegree + Offset(0, abs(pole - latitude))
      east = atan2(fromPole.x, fromPole.y) * 180 / .pi
      north = pole - Double(signOf: pole, magnitudeOf: fromPole.length)
    }
    return (Self.wrapped(longitude + east).rounded(per: 1e7), north.rounded(per: 1e7))
  }

  static func wrapped(_ degrees: Double) -> Double {
    degrees > 180 ? degrees - 360 : degrees < -180 ? degrees + 360 : degrees
  }
}

extension Double {
  /// The nearest multiple of 1/`steps`. Adding zero turns -0 into 0.
  func rounded(per steps: Double) -> Double { (self * steps).rounded() / steps + 0 }
}

/// Lays a floor's own metres on the globe. Realigning a floor changes this and not its survey.
package struct FloorFrame: Hashable, Sendable {
  package typealias Position = (longitude: Double, latitude: Double)

  /// Each in degrees east and north: the origin, and one metre along each axis.
  private var origin: Offset
  private var xAxis: Offset
  private var yAxis: Offset

  /// Metres east and north of a round position near by, which is the same for a whole building
  /// unless that straddles a twentieth of a degree.
  package init(near position: Position) {
    origin = Offset(position.longitude.rounded(per: 10), position.latitude.rounded(per: 10))
    xAxis = Offset(1 / (Plane.metersPerDegree * max(cos(origin.y * .pi / 180), 0.001)), 0)
    yAxis = Offset(0, 1 / Plane.metersPerDegree)
  }

  /// Nil unless they are the ``numbers`` of a frame.
  package init?(numbers: [Double]) {
    guard numbers.count == 6, numbers.allSatisfy({ abs($0) < 1e6 }) else { return nil }
    (origin, xAxis) = (Offset(numbers[0], numbers[1]), Offset(numbers[2], numbers[3]))
    yAxis = Offset(numbers[4], numbers[5])
    guard determinant != 0 else { return nil }
  }

  package var numbers: [Double] { [origin.x, origin.y, xAxis.x, xAxis.y, yAxis.x, yAxis.y] }

  package func point(at position: Position, onFloor floor: UInt32) -> FloorPoint {
    let (east, north) = (Plane.wrapped(position.longitude - origin.x), position.latitude - origin.y)
    return FloorPoint(
      floor: floor, x: (east * yAxis.y - north * yAxis.x) / determinant,
      y: (north * xAxis.x - east * xAxis.y) / determinant)
  }

  /// To seven decimals.
  package func position(of point: FloorPoint) -> Position {
    let degrees = degrees(at: point.offset)
    return (degrees.x.rounded(per: 1e7), degrees.y.rounded(per: 1e7))
  }

  /// The frame after `move` has carried everything on the floor along. It is fitted amid `cells`.
  package func carried(with cells: [SurveyCell], by move: (Position) throws -> Position) rethrows
    -> FloorFrame?
  {
    guard !cells.isEmpty else { return nil }
    var (xs, ys) = (cells.map(\.center.x), cells.map(\.center.y))
    let anchor = FloorPoint(
      floor: 0, x: xs.select(rank: xs.count / 2), y: ys.select(rank: ys.count / 2))
    var distances = cells.map { ($0.center.offset - anchor.offset).length }
    let span = max(distances.select(rank: cells.count / 2), SurveyCell.meters)
    let moved = try [Offset.zero, Offset(span, 0), Offset(0, span)].map { step in
      let before = degrees(at: anchor.offset + step)
      let after = try move((before.x, before.y))
      return Offset(after.longitude, after.latitude)
    }
    let axes = moved.dropFirst().map {
      Offset(Plane.wrapped($0.x - moved[0].x), $0.y - moved[0].y) / span
    }
    let origin = moved[0] - axes[0] * anchor.x - axes[1] * anchor.y
    return FloorFrame(numbers: [origin, axes[0], axes[1]].flatMap { [$0.x, $0.y] })
  }

  /// The true metres in one of the floor's, which is 1 until a realignment scales it.
  package func scale(at point: FloorPoint) -> Double {
    let area = determinant * cos(degrees(at: point.offset).y * .pi / 180)
    return abs(area).squareRoot() * Plane.metersPerDegree
  }

  private var determinant: Double { xAxis.x * yAxis.y - xAxis.y * yAxis.x }

  private func degrees(at offset: Offset) -> Offset {
    let sum = origin + xAxis * offset.x + yAxis * offset.y
    return Offset(sum.x.remainder(dividingBy: 360), min(max(sum.y, -90), 90))
  }
}
