package import BeaconContract
import Foundation
import Postgres
import RestMapping

/// Every venue, with its floors and their zones. The plans stay in the database.
package struct Venues: Sendable {
  package struct Zones: Sendable {
    package let content: FloorZones
    /// Changes when they do.
    package let tag: String
  }

  private var byID: [String: Venue] = [:]
  private var zones: [FloorPath: Zones] = [:]

  package var all: [Venue] { byID.values.sorted { $0.id < $1.id } }

  package subscript(id: String) -> Venue? { byID[id] }

  package func zones(on path: FloorPath) -> Zones {
    zones[path] ?? Zones(content: FloorZones(), tag: "none")
  }

  /// The name of the smallest zone on that floor that holds the point.
  package func zone(at point: Coordinate, on path: FloorPath) -> String? {
    zones[path]?.content.zone(at: point)?.name
  }
}

/// The tables `venues` and `floors`.
extension Venues {
  /// Reads no zones again that `previous` holds.
  init(reading connection: Connection, after previous: Venues) throws {
    for row in try connection.query("select id, name, longitude, latitude, rotation from venues") {
      let (id, name, longitude, latitude, rotation) = try row.decode(
        (String, String, Double?, Double?, Double?).self)
      let origin = try Coordinate(optionalLongitude: longitude, latitude: latitude)
        .map { try Venue.Origin($0, rotation: rotation ?? 0) }
      byID[id] = Venue(id: id, name: name, origin: origin)
    }
    let known = previous.zones.values.map { ($0.tag, $0) }
    let byTag = Dictionary(known) { first, _ in first }
    let floors = try connection.query(
      """
      select venue, floor, ordinal, corners, provisional, plan_type, plan_width, plan_height,
        plan_tag, zones_tag, case when zones_tag <> all(\(known.map(\.0))) then zones end
      from floors order by ordinal, floor
      """)
    for row in floors {
      let (venue, name, ordinal, corners, isProvisional, type, width, height, tag, zonesTag, text) =
        try row.decode(
          (
            String, String, Int, [Double]?, Bool, String?, Double?, Double?, String?, String?,
            Bytes?
          )
          .self)
      var floor = Venue.Floor(name: name, ordinal: ordinal)
      floor.isProvisional = isProvisional
      floor.corners = try corners.map { degrees in
        try (0..<degrees.count / 2).map {
          try Coordinate(longitude: degrees[2 * $0], latitude: degrees[2 * $0 + 1])
        }
      }
      if let type, let width, let height, let tag {
        floor.plan = Venue.Plan(type: type, width: width, height: height, tag: tag)
      }
      if let zonesTag {
        let read = try text.map { try Mapper().decode(FloorZones.self, from: Data($0.bytes)) }
        let found = read.map { Zones(content: $0, tag: zonesTag) } ?? byTag[zonesTag]
        zones[FloorPath(venue: venue, floor: name)] = found
        floor.zoneCount = found?.content.zones.count ?? 0
      }
      byID[venue]?.floors.append(floor)
    }
  }

  static func save(_ venue: Venue, on connection: Connection) throws {
    let origin = venue.origin
    try connection.query(
      """
      insert into venues values (
        \(venue.id), \(venue.name), \(origin?.coordinate.longitude), \(origin?.coordinate.latitude),
        \(origin?.rotation))
      on conflict (id) do update set name = excluded.name, longitude = excluded.longitude,
        latitude = excluded.latitude, rotation = excluded.rotation
      """)
  }

  /// All but its plan and its zones.
  static func save(_ floor: Venue.Floor, of venue: String, on connection: Connection) throws {
    let corners: [Double]? = floor.corners?.flatMap { [$0.longitude, $0.latitude] }
    try connection.query(
      """
      insert into floors (venue, floor, ordinal, corners, provisional)
      values (\(venue), \(floor.name), \(floor.ordinal), \(corners), \(floor.isProvisional))
      on conflict (venue, floor) do update set ordinal = excluded.ordinal,
        corners = excluded.corners, provisional = excluded.provisional
      """)
  }

  static func save(
    _ plan: (about: Venue.Plan, bytes: [UInt8])?, on path: FloorPath, on connection: Connection
  ) throws {
    let about = plan?.about
    try connection.query(
      """
      update floors set plan_type = \(about?.type), plan_width = \(about?.width),
        plan_height = \(about?.height), plan_tag = \(about?.tag),
        plan = \(plan.map { Bytes($0.bytes) })
      where \(path.condition)
      """)
  }

  static func save(_ zones: FloorZones, on path: FloorPath, on connection: Connection) throws {
    let json = Array(try Mapper().encode(zones))
    try connection.query(
      """
      update floors set zones = \(String(decoding: json, as: UTF8.self)),
        zones_tag = \(Hashing.digest(json).hex)
      where \(path.condition)
      """)
  }

  static func plan(on path: FloorPath, on connection: Connection) throws -> (
    type: String, tag: String, bytes: [UInt8]
  )? {
    try connection.query(
      "select plan_type, plan_tag, plan from floors where \(path.condition) and plan is not null"
    ).first.map { try ($0.get(0), $0.get(1), ($0.get(2) as Bytes).bytes) }
  }

  static func delete(_ path: FloorPath, on connection: Connection) throws {
    try connection.query("delete from floors where \(path.condition)")
  }

  static func delete(_ venue: String, on connection: Connection) throws {
    try connection.query("delete from venues where id = \(venue)")
  }
}

extension FloorPath {
  var condition: SQL { "venue = \(venue) and floor = \(floor)" }
}
