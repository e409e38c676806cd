package import BeaconContract
package import RestMapping
import SpatialIndex

/// A JSON object as its writer spelt it, less whitespace and CouchDB's own `_` fields.
package struct DocumentBody: Hashable, Sendable {
  package let bytes: [UInt8]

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
