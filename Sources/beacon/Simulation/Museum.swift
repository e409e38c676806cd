import BeaconClient
import Foundation

/// An imaginary science museum, set on the open ground of Munich's Theresienwiese.
///
/// Each floor is an oval gallery with rooms along it, and each is narrower than the one below.
enum Museum {
  /// Metres east and north of the middle of the building.
  typealias Spot = SIMD2<Double>

  static let floors = rooms.indices
  static let days = 14

  private static let rooms = [
    [
      "Main entrance", "Ticket desk", "Gift shop", "Steam engines", "Locomotives", "Automobiles",
      "Bicycles", "Shipping", "Loading dock", "Mining", "Bridges", "Water wheels", "Workshop",
      "Auditorium", "Café", "Cloakroom",
    ],
    [
      "Grand staircase", "Clocks", "Optics", "Photography", "Printing", "Telegraphy", "Computers",
      "Robots", "Chemistry", "Musical instruments", "Textiles", "Library",
    ],
    [
      "Planetarium", "Telescopes", "Rockets", "Satellites", "Gliders", "Weather station",
      "Roof terrace", "Space station",
    ],
  ]

  private static let conditions: [String: Installation.Condition] = [
    "Loading dock": .unplugged, "Clocks": .silent(fromDay: 4), "Café": .drained,
    "Telescopes": .drained, "Bicycles": .moved(to: [-62, 62], onDay: 9),
    "Robots": .misplaced(at: [38, 52]), "Textiles": .cloned, "Space station": .planned,
  ]

  static let installations: [Installation] = rooms.enumerated().flatMap { floor, names in
    names.enumerated().map { index, name in
      let condition = conditions[name] ?? .sound
      return Installation(
        id: BeaconID(uuid: uuid, major: UInt16(floor + 1), minor: UInt16(index + 1)), name: name,
        floor: floor, spot: spot(onFloor: floor, at: Double(index) / Double(names.count)),
        isSurveyed: condition.isSurveyed ?? index.isMultiple(of: 3), condition: condition)
    }
  }

  /// The point a fraction of the way round a floor's gallery.
  static func spot(onFloor floor: Int, at fraction: Double) -> Spot {
    let angle = 2 * Double.pi * fraction
    let reach = Spot(75, 115) - Spot(24, 30) * Double(floor)
    return Spot(sin(angle), cos(angle)) * reach
  }

  static func coordinate(of spot: Spot) throws -> Coordinate {
    func degrees(_ value: Double) -> Double { (value * 1e6).rounded() / 1e6 }
    return try Coordinate(
      longitude: degrees(11.5497 + spot.x / 74_210), latitude: degrees(48.1316 + spot.y / 111_195))
  }

  private static let uuid = UUID(
    uuid: (0x51, 0x3D, 0xA7, 0xED, 0, 0, 0x40, 0, 0x80, 0, 0, 0, 0, 0, 0, 1))
}
