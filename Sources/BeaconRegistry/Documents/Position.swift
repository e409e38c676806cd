import RestMapping
import SpatialIndex

/// The rule that stands in for a design document's JavaScript: where in a body its point is.
struct Position {
  let point: Point
  /// The fields that gave it.
  let fields: [String]

  init?(in body: JSONNode) {
    for field in ["loc", "geometry"] {
      if let point = body[field].flatMap(Self.point) {
        (self.point, fields) = (point, [field])
        return
      }
    }
    guard let y = Self.number(named: ["latitude", "lat"], in: body),
      let x = Self.number(named: ["longitude", "lon", "lng", "long"], in: body)
    else { return nil }
    (point, fields) = (Point(x: x.value, y: y.value), [x.field, y.field])
  }

  /// `[x, y]`, or a GeoJSON Point. A height after them is passed over.
  private static func point(_ node: JSONNode) -> Point? {
    let list = node["type"]?.string == "Point" ? node["coordinates"] : node
    guard let list, list.kind == .array else { return nil }
    let numbers = list.elements.prefix(2).compactMap(\.double)
    return numbers.count == 2 ? Point(x: numbers[0], y: numbers[1]) : nil
  }

  private static func number(
    named names: [String], in body: JSONNode
  ) -> (field: String, value: Double)? {
    for name in names {
      if let value = body[name]?.double { return (name, value) }
    }
    return nil
  }
}
