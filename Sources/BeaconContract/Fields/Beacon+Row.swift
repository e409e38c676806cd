import Foundation
import RestMapping

/// A GeoJSON Point.
package struct Geometry: Codable, Sendable {
  package var type = "Point"
  package let coordinates: Coordinate

  package init(_ coordinates: Coordinate) {
    self.coordinates = coordinates
  }
}

extension Beacon: Codable {
  private enum RowKeys: String, CodingKey {
    case id, bbox, geometry, value, distance
  }

  /// Decodes a row in GeoCouch's shape.
  public init(from decoder: any Decoder) throws {
    let row = try decoder.container(keyedBy: RowKeys.self)
    let value = try row.nestedContainer(keyedBy: AnyKey.self, forKey: .value)
    try self.init(id: row.decode(BeaconID.self, forKey: .id), name: "")
    coordinate = try row.decodeIfPresent(Geometry.self, forKey: .geometry)?.coordinates
    distance = try row.decodeIfPresent(Double.self, forKey: .distance)
    for field in BeaconField.all where try value.holds(field.name) || field.isInEveryRow {
      self[field] = try field.value(in: value)
    }
  }

  /// Encodes a row in GeoCouch's shape.
  public func encode(to encoder: any Encoder) throws {
    var row = encoder.container(keyedBy: RowKeys.self)
    try row.encode(id, forKey: .id)
    let box = coordinate.map { [$0.longitude, $0.latitude, $0.longitude, $0.latitude] }
    try row.encodeIfPresent(box, forKey: .bbox)
    try row.encode(coordinate.map(Geometry.init), forKey: .geometry)
    try row.encode(Value(self), forKey: .value)
    try row.encodeIfPresent(distance, forKey: .distance)
  }

  /// A row's `value`, which is also a GeoJSON feature's `properties`.
  package struct Value: Encodable, Sendable {
    private let beacon: Beacon

    package init(_ beacon: Beacon) {
      self.beacon = beacon
    }

    package func encode(to encoder: any Encoder) throws {
      var value = encoder.container(keyedBy: AnyKey.self)
      for field in BeaconField.all {
        try value.encodeIfPresent(beacon[field], forKey: AnyKey(field.name))
        guard field == .name else { continue }
        try beacon.id.encode(to: &value, AnyKey("uuid"), AnyKey("major"), AnyKey("minor"))
      }
    }
  }
}

/// Rows of a bounded size, whatever owners have stored, so that a client can budget its transfers.
extension Beacon {
  /// Without properties, and with long text cut short.
  package var brief: Beacon {
    var beacon = self
    for field in BeaconField.all where field.isText {
      guard let text = self[field]?.text else { continue }
      beacon[field] = .text(text.shortened(toJSONBytes: field == .name ? 120 : 40))
    }
    beacon.properties = [:]
    return beacon
  }
}

extension String {
  fileprivate func shortened(toJSONBytes limit: Int) -> String {
    var bytes = 0
    let kept = unicodeScalars.prefix { scalar in
      let isEscaped = scalar == "\"" || scalar == "\\"
      bytes += scalar.value < 0x20 ? 6 : isEscaped ? 2 : UTF8.width(scalar)
      return bytes <= limit
    }
    return bytes <= limit ? self : String(kept) + "…"
  }
}
