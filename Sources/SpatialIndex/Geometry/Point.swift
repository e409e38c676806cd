import Foundation

/// A position in degrees: `x` is longitude and `y` latitude. Any finite values are allowed.
@usableFromInline
package struct Point: Hashable, Sendable {
  @usableFromInline package var x: Double
  @usableFromInline package var y: Double

  @inlinable
  package init(x: Double, y: Double) {
    self.x = x
    self.y = y
  }

  /// Points that are near in this order are near on the map. A ``PointTree`` keeps to it.
  package var rank: UInt64 { Grid.hilbertKey(self) }

  /// The great-circle distance.
  @usableFromInline
  package func meters(to other: Point) -> Double {
    // Halving first keeps the difference of two huge coordinates finite.
    Sphere.meters(
      halfNorth: other.y / 2 - y / 2, halfEast: other.x / 2 - x / 2,
      cosines: Sphere.cosine(y) * Sphere.cosine(other.y))
  }

  /// A distance that no point of `box` is nearer than.
  @usableFromInline
  func leastMeters(to box: Box) -> Double {
    guard Sphere.domain.contains(box), Sphere.domain.contains(self) else { return 0 }
    let north = max(box.minY - y, y - box.maxY, 0)
    let offset = (box.minX + box.maxX) / 2 - x
    let toMiddle = abs(offset) <= 180 ? offset : offset.remainder(dividingBy: 360)
    let east = max(abs(toMiddle) - (box.maxX - box.minX) / 2, 0)
    let narrowest = Sphere.cosine(max(-box.minY, box.maxY))
    let meters = Sphere.meters(
      halfNorth: north / 2, halfEast: east / 2, cosines: Sphere.cosine(y) * narrowest)
    // The margin covers rounding, which is worst near the antipode.
    return meters * (1 - 1e-7) - 1e-6
  }
}

/// The haversine formula, with angles in degrees.
private enum Sphere {
  static let radius = 6_371_008.8
  static let radiansPerDegree = Double.pi / 180
  /// Where coordinates are tame enough for the bounds on distance to hold.
  static let domain = Box(minX: -720, minY: -90, maxX: 720, maxY: 90)

  static func cosine(_ degrees: Double) -> Double {
    cos(degrees * radiansPerDegree)
  }

  static func meters(halfNorth: Double, halfEast: Double, cosines: Double) -> Double {
    let north = sin(halfNorth * radiansPerDegree)
    let east = sin(halfEast * radiansPerDegree)
    let haversine = north * north + cosines * east * east
    return 2 * radius * asin(min(max(haversine, 0), 1).squareRoot())
  }
}
