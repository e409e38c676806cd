import BeaconClient
import Foundation

/// Draws a floor of the imaginary museum. Its rooms' names are left to its zones.
struct MuseumPlan {
  private typealias Spot = Museum.Spot

  private static let pixelsPerMeter = 10.0
  private static let margin = 2.0
  private static let tints = ["#fbf6ea", "#f3f0e6", "#f9efe2"]

  let floor: Int

  static func pixel(of spot: Museum.Spot) -> PlanPoint {
    PlanPoint(
      x: (spot.x + margin) * pixelsPerMeter,
      y: (Museum.building.size.y + margin - spot.y) * pixelsPerMeter
    ).rounded(toDecimals: 1)
  }

  /// GeoJSON in the picture's pixels.
  var zones: JSONValue {
    let features: [JSONValue] = Museum.rooms[floor].map { room in
      let ring: [JSONValue] = (room.corners() + [room.southWest]).map(Self.pixel).map {
        [$0.x.asField, $0.y.asField]
      }
      return [
        "type": "Feature", "properties": ["name": .string(room.name), "data": "simulated"],
        "geometry": ["type": "Polygon", "coordinates": [.array(ring)]],
      ]
    }
    return ["type": "FeatureCollection", "features": .array(features)]
  }

  /// Drawn in metres, with y upwards.
  var svg: String {
    let size = (Museum.building.size + 2 * Self.margin) * Self.pixelsPerMeter
    let (origin, scale) = (Self.pixel(of: .zero), Self.pixelsPerMeter)
    let tour = Museum.tour(ofFloor: floor)
    let rooms = tour.enumerated().map { box($1.room.middle, $1.room.size, Self.tints[$0 % 3]) }
    let doors = tour.map {
      box($0.exit.middle, pointwiseMin($0.exit.size + 0.7, [3, 3]), Self.tints[0])
    }
    let shell = [Museum.building, Museum.garden].map { box($0.middle, $0.size, "none") }
    return """
      <svg xmlns="http://www.w3.org/2000/svg" width="\(Int(size.x))" height="\(Int(size.y))" \
      viewBox="0 0 \(Int(size.x)) \(Int(size.y))">
      <title>Floor \(floor) of a simulated museum</title>
      <g transform="matrix(\(scale) 0 0 \(-scale) \(origin.x) \(origin.y))">
      \(group(garden))
      \(group(rooms, stroke: "#7d8590", width: 0.35))
      \(group(doors))
      \(group(tour.flatMap { furniture(of: $0.room) }, stroke: "#c4b9a3", width: 0.12))
      \(group(shell, stroke: "#3f4753", width: 0.8))
      \(group(openings, stroke: "#3f4753", width: 0.1))
      </g>
      </svg>

      """
  }

  private var garden: [String] {
    let (middle, size) = (Museum.garden.middle, Museum.garden.size)
    let (tree, gravel) = ("#b4d3a4", "#f1ead8")
    let trees = grid(around: middle, 2, by: 2, spacing: [44, 13]).map {
      disc($0, radius: 2.8, tree)
    }
    let shrubs = grid(around: middle, 2, by: 2, spacing: [24, 13]).map { disc($0, radius: 2, tree) }
    let paths = [Spot(size.x, 2.4), Spot(2.4, size.y)].map { box(middle, $0, gravel) }
    let pond = [disc(middle, radius: 6, gravel), disc(middle, radius: 3.8, "#bcdcec")]
    return Array([[box(middle, size, "#d8e9cc")], paths, trees, shrubs, pond].joined())
  }

  /// Windows along the long walls, and on the ground the ways in.
  private var openings: [String] {
    var shapes: [String] = []
    for room in Museum.rooms[floor] {
      for y in [0, Museum.building.size.y] where room.contains(Spot(room.middle.x, y)) {
        shapes += grid(around: Spot(room.middle.x, y), 2, by: 1, spacing: room.size / 2)
          .map { box($0, [2.6, 0.7], "#d5e9f4") }
      }
    }
    let ways: [Spot] = [[48, 0], [48, 18], [48, 42], [37, 60]]
    return floor == 0 ? shapes + ways.map { box($0, [3, 0.7], "#ffffff") } : shapes
  }

  private func furniture(of room: Museum.Room) -> [String] {
    let (wood, middle) = ("#ebe2cf", room.middle)
    let south = Spot(middle.x, room.southWest.y + 3.5)
    switch room.name {
    case "Main entrance", "Grand staircase":
      return grid(around: middle + Spot(0, 5.5), 2, by: 8, spacing: [15.2, 0.6])
        .map { box($0, [3.6, 0.6], "#ffffff") }
    case "Planetarium":
      return [disc(middle, radius: 8.5, "#eceaf4"), disc(middle, radius: 7.6, "#eceaf4")]
    case "Auditorium", "Library":
      return grid(around: south, 2, by: 4, spacing: [6.5, 1.2]).map { box($0, [5, 0.6], wood) }
    case "Café":
      return grid(around: south, 3, by: 2, spacing: [3, 2.6]).map { disc($0, radius: 0.8, wood) }
    case "Locomotives":
      return grid(around: middle, 2, by: 1, spacing: [15, 0]).map { box($0, [2.4, 16], wood) }
    default:
      let size = Spot(room.size.x / 4, 1.4)
      return grid(around: south - Spot(0, 1), 2, by: 1, spacing: room.size / 2).map {
        box($0, size, wood)
      }
    }
  }

  private func grid(around middle: Spot, _ columns: Int, by rows: Int, spacing: Spot) -> [Spot] {
    let last = Spot(Double(columns - 1), Double(rows - 1))
    let first = middle - last * spacing / 2
    return (0..<columns * rows).map { index in
      let steps = Spot(Double(index % columns), Double(index / columns))
      return first + steps * spacing
    }
  }

  private func box(_ middle: Spot, _ size: Spot, _ fill: String) -> String {
    let corner = middle - size / 2
    return String(
      format: #"<rect x="%g" y="%g" width="%g" height="%g" "#, corner.x, corner.y, size.x, size.y)
      + #"fill="\#(fill)"/>"#
  }

  private func disc(_ middle: Spot, radius: Double, _ fill: String) -> String {
    String(format: #"<circle cx="%g" cy="%g" r="%g" "#, middle.x, middle.y, radius)
      + #"fill="\#(fill)"/>"#
  }

  private func group(_ shapes: [String], stroke: String = "none", width: Double = 0) -> String {
    ([#"<g stroke="\#(stroke)" stroke-width="\#(width)">"#] + shapes + ["</g>"]).joined(
      separator: "\n")
  }
}
