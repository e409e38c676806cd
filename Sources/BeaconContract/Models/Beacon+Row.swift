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

  private enum ValueKeys: String, CodingKey {
    case name, uuid, major, minor, status, source, accuracy, floor, sightings, battery, flags
    case photo, properties
    case heardAt = "heard_at"
    case firstSeen = "first_seen"
    case lastSeen = "last_seen"
  }

  /// Decodes a row in GeoCouch's shape.
  public init(from decoder: any Decoder) throws {
    let row = try decoder.container(keyedBy: RowKeys.self)
    let value = try row.nestedContainer(keyedBy: ValueKeys.self, forKey: .value)
    try self.init(
      id: row.decode(BeaconID.self, forKey: .id), name: value.decode(String.self, forKey: .name))
    coordinate = try row.decodeIfPresent(Geometry.self, forKey: .geometry)?.coordinates
    distance = try row.decodeIfPresent(Double.self, forKey: .distance)
    status = try value.decode(Status.self, forKey: .status)
    source = try value.decodeIfPresent(Source.self, forKey: .source)
    accuracy = try value.decodeIfPresent(Double.self, forKey: .accuracy)
    heardAt = try value.decodeIfPresent(Coordinate.self, forKey: .heardAt)
    floor = try value.decodeIfPresent(String.self, forKey: .floor)
    sightings = try value.decode(Int.self, forKey: .sightings)
    firstSeen = try value.decodeIfPresent(Date.self, forKey: .firstSeen)
    lastSeen = try value.decodeIfPresent(Date.self, forKey: .lastSeen)
    battery = try value.decodeIfPresent(Int.self, forKey: .battery)
    flags = try value.decodeIfPresent([Flag].self, forKey: .flags) ?? []
    hasPhoto = try value.decodeIfPresent(Bool.self, forKey: .photo) ?? false
    properties = try value.decodeIfPresent(JSONObject.self, forKey: .properties) ?? [:]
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
      var value = encoder.container(keyedBy: ValueKeys.self)
      try value.encode(beacon.name, forKey: .name)
      try beacon.id.encode(to: &value, .uuid, .major, .minor)
      try value.encode(beacon.status.rawValue, forKey: .status)
      try value.encodeIfPresent(beacon.source?.rawValue, forKey: .source)
      try value.encodeIfPresent(beacon.accuracy, forKey: .accuracy)
      try value.encodeIfPresent(beacon.heardAt, forKey: .heardAt)
      try value.encodeIfPresent(beacon.floor, forKey: .floor)
      try value.encode(beacon.sightings, forKey: .sightings)
      try value.encodeIfPresent(beacon.firstSeen, forKey: .firstSeen)
      try value.encodeIfPresent(beacon.lastSeen, forKey: .lastSeen)
      try value.encodeIfPresent(beacon.battery, forKey: .battery)
      if !beacon.flags.isEmpty { try value.encode(beacon.flags, forKey: .flags) }
      if beacon.hasPhoto { try value.encode(true, forKey: .photo) }
      if !beacon.properties.isEmpty { try value.encode(beacon.properties, forKey: .properties) }
    }
  }
}
