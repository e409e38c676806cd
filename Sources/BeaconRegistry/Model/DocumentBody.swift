package import BeaconContract
package import RestMapping
import SpatialIndex

/// A JSON object as its writer spelt it, less whitespace and CouchDB's own `_` fields.
package struct DocumentBody: Hashable, Sendable {
  package let bytes: [UInt8]

  /// Stands for a body that exists, but was not fetched.
  static let unread = DocumentBody(stored: [])

  init(stored bytes: [UInt8]) {
    self.bytes = bytes
  }

  package init(members: some Sequence<(key: String, value: JSONNode)>) throws(APIError) {
    var writer = JSONWriter()
    writer.object(members)
    try self.init(checking: writer.bytes)
  }

  init(_ fields: JSONObject) throws {
    try self.init(checking: Array(Mapper().encode(fields)))
  }

  private init(checking bytes: [UInt8]) throws(APIError) {
    guard bytes.count <= Limits.documentBytes else {
      throw .tooLarge("The document is larger than the limit of \(Limits.documentBytes >> 20) MiB.")
    }
    self.bytes = bytes
  }

  var text: String { String(decoding: bytes, as: UTF8.self) }

  func parsed() throws -> JSONNode {
    try JSONNode(parsing: bytes, maxDepth: Limits.nesting)
  }

  /// Refuses a body that a spatial query would have to leave out without saying so.
  package func checkPosition(for id: DocumentID) throws {
    guard !id.isDesign else { return }
    let fields = try parsed()
    if let point = Position(in: fields)?.point {
      if id.beacon != nil { _ = try Coordinate(longitude: point.x, latitude: point.y) }
    } else if let type = fields["geometry"]?["type"]?.string, Self.shapes.contains(type) {
      throw APIError.unsupported(
        "Lines and polygons are not supported, so a \(type) cannot be indexed. "
          + "Add loc: [lon, lat] to index the document at one point.")
    }
  }

  private static let shapes: Set = [
    "LineString", "Polygon", "MultiPoint", "MultiLineString", "MultiPolygon", "GeometryCollection",
  ]
}

extension JSONWriter {
  mutating func object(_ members: some Sequence<(key: String, value: JSONNode)>) {
    object(members) { $1.appendCompact(to: &$0.bytes) }
  }
}

/// The rule that stands in for a design document's JavaScript: where in a body its point is.
struct Position {
  let point: Point
  /// The fields that gave it.
  let fields: [String]

  private static let pointNames = ["loc", "geometry"], latitudeNames = ["latitude", "lat"]
  /// A body with none of these has no position.
  static let leadingNames = pointNames + latitudeNames

  init?(in body: JSONNode) {
    for field in Self.pointNames {
      if let point = body[field].flatMap(Self.point) {
        (self.point, fields) = (point, [field])
        return
      }
    }
    guard let y = Self.number(named: Self.latitudeNames, in: body),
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
