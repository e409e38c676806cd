import BeaconClient
import Foundation

/// An imaginary science museum, set on the open ground of Munich's Theresienwiese.
///
/// Each floor is a ring of rooms around a garden, with a door from each room to the next.
enum Museum {
  /// Metres east and north of the building's south-west corner.
  typealias Spot = SIMD2<Double>

  struct Room {
    let name: String
    let southWest: Spot
    let northEast: Spot

    init(_ name: String, _ southWest: Spot, _ northEast: Spot) {
      (self.name, self.southWest, self.northEast) = (name, southWest, northEast)
    }

    var middle: Spot { (southWest + northEast) / 2 }
    var size: Spot { northEast - southWest }
    /// Where its beacon hangs, which is clear of its name on a map.
    var mount: Spot { middle + Spot(0, size.y / 4) }

    /// Anticlockwise, and this far inside the walls.
    func corners(inset: Double = 0) -> [Spot] {
      let (low, high) = (southWest + inset, northEast - inset)
      return [low, Spot(high.x, low.y), high, Spot(low.x, high.y)]
    }

    func contains(_ spot: Spot) -> Bool { all(spot .>= southWest .& spot .<= northEast) }

    /// The wall that it shares with a neighbour.
    func wall(with other: Room) -> Room {
      Room("", pointwiseMax(southWest, other.southWest), pointwiseMin(northEast, other.northEast))
    }
  }

  static let floors = rooms.indices
  static let days = 14
  static let building = Room("", [0, 0], [96, 60])
  static let garden = Room("", [20, 18], [76, 42])

  static let rooms: [[Room]] = [
    [
      Room("Main entrance", [38, 0], [58, 18]), Room("Ticket desk", [58, 0], [69, 18]),
      Room("Gift shop", [69, 0], [80, 18]), Room("Steam engines", [80, 0], [96, 18]),
      Room("Locomotives", [76, 18], [96, 42]), Room("Bicycles", [76, 42], [96, 60]),
      Room("Automobiles", [62, 42], [76, 60]), Room("Shipping", [44, 42], [62, 60]),
      Room("Loading dock", [30, 42], [44, 60]), Room("Mining", [16, 42], [30, 60]),
      Room("Bridges", [0, 42], [16, 60]), Room("Water wheels", [0, 30], [20, 42]),
      Room("Workshop", [0, 18], [20, 30]), Room("Auditorium", [0, 0], [16, 18]),
      Room("Café", [16, 0], [27, 18]), Room("Cloakroom", [27, 0], [38, 18]),
    ],
    [
      Room("Grand staircase", [38, 0], [58, 18]), Room("Clocks", [58, 0], [76, 18]),
      Room("Optics", [76, 0], [96, 18]), Room("Planetarium", [76, 18], [96, 42]),
      Room("Telescopes", [76, 42], [96, 60]), Room("Rockets", [57, 42], [76, 60]),
      Room("Computers", [38, 42], [57, 60]), Room("Robots", [20, 42], [38, 60]),
      Room("Space station", [0, 42], [20, 60]), Room("Musical instruments", [0, 18], [20, 42]),
      Room("Textiles", [0, 0], [20, 18]), Room("Library", [20, 0], [38, 18]),
    ],
  ]

  /// A room's beacon goes by what it hangs over, or else by the room.
  private static let exhibits = [
    "Steam engines": "Flywheel", "Locomotives": "Boiler", "Automobiles": "Roadster",
    "Shipping": "Ketch", "Mining": "Pit cage", "Bridges": "Arch", "Water wheels": "Millstone",
    "Workshop": "Lathe", "Auditorium": "Stage", "Grand staircase": "Landing", "Optics": "Prism",
    "Rockets": "Booster", "Computers": "Mainframe", "Musical instruments": "Organ",
    "Library": "Globe",
  ]

  private static let conditions: [String: Installation.Condition] = [
    "Loading dock": .unplugged, "Clocks": .silent(fromDay: 4), "Café": .drained,
    "Telescopes": .drained, "Bicycles": .moved(to: [5, 5], onDay: 9),
    "Robots": .misplaced(at: [91, 5]), "Textiles": .cloned, "Space station": .planned,
  ]

  static let installations: [Installation] = rooms.enumerated().flatMap { floor, rooms in
    rooms.enumerated().map { index, room in
      let condition = conditions[room.name] ?? .sound
      return Installation(
        id: BeaconID(uuid: uuid, major: UInt16(floor + 1), minor: UInt16(index + 1)),
        name: exhibits[room.name] ?? room.name, floor: floor, spot: room.mount,
        isSurveyed: condition.isSurveyed ?? index.isMultiple(of: 3), condition: condition)
    }
  }

  /// A floor's rooms in order, each with the wall whose door leads on.
  static func tour(ofFloor floor: Int) -> [(room: Room, exit: Room)] {
    let rooms = rooms[floor]
    return rooms.indices.map { (rooms[$0], rooms[$0].wall(with: rooms[($0 + 1) % rooms.count])) }
  }

  static func coordinate(of spot: Spot) throws -> Coordinate {
    func degrees(_ value: Double) -> Double { (value * 1e6).rounded() / 1e6 }
    return try Coordinate(
      longitude: degrees(11.549 + spot.x / 74_214), latitude: degrees(48.1313 + spot.y / 111_195))
  }

  private static let uuid = UUID(
    uuid: (0x51, 0x3D, 0xA7, 0xED, 0, 0, 0x40, 0, 0x80, 0, 0, 0, 0, 0, 0, 1))
}

extension Museum.Spot {
  var length: Double { (self * self).sum().squareRoot() }
}
