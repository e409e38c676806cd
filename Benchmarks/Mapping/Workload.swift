import Foundation
import RestMapping

/// One way to read a list of beacons. Each returns a checksum, so that no work can be left out.
enum Workload: String, CaseIterable {
  case foundationPlain = "JSONDecoder, plain"
  case mapperPlain = "Mapper, plain"
  case foundationLazy = "JSONDecoder, lazy, 20 read"
  case mapperLazy = "Mapper, lazy, 20 read"

  private struct Geometry: Decodable { let type: String, coordinates: [Double] }

  private struct Value: Decodable {
    let name: String, uuid: String, major: Int, minor: Int, status: String, source: String
    let accuracy: Double, sightings: Int, floor: String?, seen: String
  }

  private struct Row: Decodable { let id: String, bbox: [Double], geometry: Geometry, value: Value }
  private struct LazyRow: Decodable { let id: String, geometry: Lazy<Geometry>, value: Lazy<Value> }
  private struct List<Row: Decodable>: Decodable { let rows: [Row] }

  func run(on data: Data) throws -> Double {
    switch self {
    case .foundationPlain, .mapperPlain:
      try rows(Row.self, in: data).reduce(0) {
        $0 + $1.geometry.coordinates[0] + Double($1.value.minor + $1.value.name.utf8.count)
      }
    case .foundationLazy, .mapperLazy:
      try rows(LazyRow.self, in: data).prefix(20).reduce(0) {
        try $0 + $1.geometry.coordinates[0] + Double($1.value.minor)
      }
    }
  }

  private func rows<Row: Decodable>(_ type: Row.Type, in data: Data) throws -> [Row] {
    self == .mapperPlain || self == .mapperLazy
      ? try Mapper().decode(List<Row>.self, from: data).rows
      : try JSONDecoder().decode(List<Row>.self, from: data).rows
  }

  /// A list in the registry's shape, with coordinates of full precision.
  static func document(rows: Int) -> Data {
    let uuid = "b9407f30-f5f8-466e-aff9-25556b57fe6d"
    var data = Data(capacity: rows * 450)
    data += #"{"update_seq":\#(rows),"rows":["#.utf8
    for row in 0..<rows {
      let point = "\(sin(Double(row)) * 180),\(cos(Double(row) * 3) * 85)"
      let (major, minor) = row.quotientAndRemainder(dividingBy: 1000)
      data +=
        """
        \(row == 0 ? "" : ",\n"){"id":"\(uuid):\(major):\(minor)","bbox":[\(point),\(point)],\
        "geometry":{"type":"Point","coordinates":[\(point)]},"value":{"name":"beacon \(row)",\
        "uuid":"\(uuid)","major":\(major),"minor":\(minor),"status":"active","source":"estimated",\
        "accuracy":\(Double(row % 90) / 10),"sightings":\(row % 500),"seen":"2026-03-01T10:00:00Z"}}
        """.utf8
    }
    data += "]}".utf8
    return data
  }
}
