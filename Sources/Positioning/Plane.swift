import Foundation

/// Metres along the two axes of a ``Plane``.
typealias Offset = SIMD2<Double>

extension Offset {
  var squaredLength: Double { x * x + y * y }
  var length: Double { squaredLength.squareRoot() }
}

/// A flat map that is true near its origin, also across 180° and over a pole.
struct Plane {
  private static let metersPerDegree = 6_371_008.8 * Double.pi / 180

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

  private static func wrapped(_ degrees: Double) -> Double {
    degrees > 180 ? degrees - 360 : degrees < -180 ? degrees + 360 : degrees
  }
}

extension Double {
  /// The nearest multiple of 1/`steps`. Adding zero turns -0 into 0.
  func rounded(per steps: Double) -> Double { (self * steps).rounded() / steps + 0 }
}
