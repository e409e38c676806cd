import Foundation
import Positioning
import TestSupport

let second = 1000
let minute = 60 * second
let hour = 60 * minute
let day = 24 * hour
/// 1 January 2026, in milliseconds.
let january = 1_767_225_600_000

/// A position, with geometry of its own so that the module's is checked against something else.
struct Spot: Sendable {
  static let home = Spot(10, 50)
  private static let radius = 6_371_008.8

  var longitude: Double
  var latitude: Double

  init(_ longitude: Double, _ latitude: Double) {
    self.longitude = longitude
    self.latitude = latitude
  }

  private var vector: SIMD3<Double> {
    let (east, north) = (longitude * .pi / 180, latitude * .pi / 180)
    return SIMD3(cos(north) * cos(east), cos(north) * sin(east), sin(north))
  }

  func moved(east: Double = 0, north: Double = 0) -> Spot {
    let (angle, up) = (longitude * .pi / 180, vector)
    let eastward = SIMD3(-sin(angle), cos(angle), 0)
    let northward = SIMD3(-up.z * cos(angle), -up.z * sin(angle), hypot(up.x, up.y))
    let step: SIMD3<Double> = eastward * east + northward * north
    let end = up + step / Self.radius
    return Spot(atan2(end.y, end.x) * 180 / .pi, atan2(end.z, hypot(end.x, end.y)) * 180 / .pi)
  }

  /// The straight line, which is as good as the arc at these distances. Infinite for nil.
  func meters(to other: (some Positioned)?) -> Double {
    guard let other else { return .infinity }
    let chord = vector - Spot(other.longitude, other.latitude).vector
    return (chord * chord).sum().squareRoot() * Self.radius
  }

  func reading(
    at time: Int, rssi: Int? = -70, accuracy: Double? = 5, mac: UInt64? = nil, by key: Int32 = 1
  ) -> Reading {
    Reading(
      milliseconds: january + time, longitude: longitude, latitude: latitude, accuracy: accuracy,
      rssi: rssi, mac: mac, contributor: key)
  }

  func readings(_ count: Int, from start: Int = 0, every step: Int = minute, rssi: Int = -70)
    -> [Reading]
  {
    (0..<count).map { reading(at: start + $0 * step, rssi: rssi) }
  }

  func heard(_ rssi: Int?) -> Heard {
    Heard(longitude: longitude, latitude: latitude, accuracy: 3, rssi: rssi)
  }
}

protocol Positioned {
  var longitude: Double { get }
  var latitude: Double { get }
}

extension Estimate: Positioned {}
extension Fix: Positioned {}
extension TagFix: Positioned {}

extension Evidence {
  init(_ readings: [Reading]) {
    self.init()
    add(readings)
  }

  /// Adds readings as the server does, which keeps them all in `stored`.
  mutating func ingest(_ readings: [Reading], stored: inout [Reading]) {
    let periods = periodsToReread(adding: readings)
    add(readings + periods.flatMap { period in stored.filter { period ~= $0.milliseconds } })
    stored += readings
  }
}

/// The flags that readings raise, as text that reads well in a failure.
func flags(_ readings: [Reading]) -> String {
  guard let estimate = Evidence(readings).estimate else { return "unplaced" }
  return (estimate.isMoved ? "moved" : "") + (estimate.isShared ? "shared" : "")
}

extension SeededGenerator {
  mutating func number(_ range: ClosedRange<Double>) -> Double { .random(in: range, using: &self) }
  mutating func integer(_ range: Range<Int>) -> Int { .random(in: range, using: &self) }

  mutating func gaussian(_ deviation: Double) -> Double {
    deviation * (-2 * log(number(1e-12...1))).squareRoot() * cos(number(0...2 * .pi))
  }

  /// Readings from a 24 m square with the beacon off its centre, so that a plain mean is 7 m out.
  mutating func survey(
    of beacon: Spot, count: Int = 200, from start: Int = 0, every step: Int = 3 * second,
    accuracy: Double = 1
  ) -> [Reading] {
    (0..<count).map { index in
      let (east, north) = (number(-7...17), number(-7...17))
      let rssi = -60 - 10 * log10(east * east + north * north + 1) + number(-4...4)
      let error = -accuracy...accuracy
      return beacon.moved(east: east + number(error), north: north + number(error))
        .reading(at: start + index * step, rssi: Int(rssi), accuracy: accuracy)
    }
  }
}
