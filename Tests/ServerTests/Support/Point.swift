import Foundation
import RestMapping

/// A position, with a measure of distance that shares no code with the server's.
struct Point: Hashable, Sendable {
  let longitude: Double
  let latitude: Double

  init(_ longitude: Double, _ latitude: Double) {
    (self.longitude, self.latitude) = (longitude, latitude)
  }

  /// Not a number, and so near to nothing, if the row has no position.
  init(row: JSONValue) {
    let pair = row.at("geometry.coordinates")
    self.init(pair[0]?.double ?? .nan, pair[1]?.double ?? .nan)
  }

  init(location reply: JSONValue) {
    self.init(reply.at("location.lng").double ?? .nan, reply.at("location.lat").double ?? .nan)
  }

  func meters(to other: Point) -> Double {
    let chord = zip(vector, other.vector).map { pow($0 - $1, 2) }.reduce(0, +).squareRoot()
    return 2 * 6_371_008.8 * asin(chord / 2)
  }

  private var vector: [Double] {
    let (east, north) = (longitude * .pi / 180, latitude * .pi / 180)
    return [cos(north) * cos(east), cos(north) * sin(east), sin(north)]
  }
}
