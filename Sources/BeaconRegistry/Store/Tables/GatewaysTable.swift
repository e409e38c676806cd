import BeaconContract
import Foundation
import Postgres

/// One row of `gateways`.
struct StoredGateway: Sendable {
  /// Its `isOnline` means nothing: that depends on when it is asked.
  var record: Gateway
  private var leftAt: Date?
  /// As last announced. Nil if it has been known since before there were events.
  private(set) var wasOnline: Bool? = false

  init(id: String) {
    record = Gateway(id: id)
  }

  /// As `note` leaves it.
  func adding(_ signs: SignsOfLife) -> Self {
    var gateway = self
    gateway.record.lastSeen = [record.lastSeen, signs.lastSeen].compactMap(\.self).max()
    gateway.leftAt = [leftAt, signs.leftAt].compactMap(\.self).max()
    return gateway
  }

  func shown(by rules: Rules) -> Gateway {
    var gateway = record
    gateway.isOnline =
      record.lastSeen ?? .distantPast > max(leftAt ?? .distantPast, Date() - rules.gatewaySilence)
    return gateway
  }
}

/// The newest heartbeat and the newest last will of one gateway.
struct SignsOfLife {
  var lastSeen: Date?
  var leftAt: Date?
}

extension StoredGateway {
  private static let names: SQL =
    "id, name, longitude, latitude, x, y, venue, floor, last_seen, left_at, online"

  private init(_ row: Row) throws {
    record = Gateway(id: try row.get(0))
    record.name = try row.get(1)
    record.coordinate = try Coordinate(optionalLongitude: row.get(2), latitude: row.get(3))
    record.point = try PlanPoint(optionalX: row.get(4), y: row.get(5))
    (record.venue, record.floor) = try (row.get(6), row.get(7))
    record.lastSeen = try row.get(8)
    (leftAt, wasOnline) = try (row.get(9), row.get(10))
  }

  private static func select(where condition: SQL, locking: Bool = false, on connection: Connection)
    throws -> [Self]
  {
    let lock: SQL = locking ? "for update" : ""
    return try connection.query(
      "select \(names) from gateways where \(condition) order by id \(lock)"
    ).map(Self.init)
  }

  static func all(on connection: Connection) throws -> [Self] {
    try select(where: "true", on: connection)
  }

  static func load(_ ids: [String], on connection: Connection) throws -> [Self] {
    ids.isEmpty ? [] : try select(where: "id = any(\(ids))", on: connection)
  }

  static func lock(_ id: String, on connection: Connection) throws -> Self? {
    try select(where: "id = \(id)", locking: true, on: connection).first
  }

  static func lock(_ ids: [String], on connection: Connection) throws -> [Self] {
    try select(where: "id = any(\(ids))", locking: true, on: connection)
  }

  /// The ids of those whose state is not the one that was last announced.
  static func misannounced(silentBefore cutoff: Date, on connection: Connection) throws -> [String]
  {
    try connection.query(
      """
      select id from gateways
      where online is distinct from coalesce(last_seen > greatest(left_at, \(cutoff)), false)
      """
    ).map { try $0.get(0) }
  }

  static func noteAnnounced(_ gateways: [Gateway], on connection: Connection) throws {
    guard !gateways.isEmpty else { return }
    let online = gateways.filter(\.isOnline).map(\.id)
    try connection.query(
      "update gateways set online = id = any(\(online)) where id = any(\(gateways.map(\.id)))")
  }

  static func lock(in venue: String, on connection: Connection) throws -> [Self] {
    try select(where: "venue = \(venue)", locking: true, on: connection)
  }

  static func countUnauthored(on connection: Connection) throws -> Int {
    try connection.query("select count(*) from gateways where not authored")[0].get(0)
  }

  /// Writes what its owner says of it.
  func save(on connection: Connection) throws {
    let (place, point) = (record.coordinate, record.point)
    try connection.query(
      """
      insert into gateways (id, name, longitude, latitude, x, y, venue, floor, authored)
      values (\(record.id), \(record.name), \(place?.longitude), \(place?.latitude), \(point?.x),
        \(point?.y), \(record.venue), \(record.floor), true)
      on conflict (id) do update set name = excluded.name, longitude = excluded.longitude,
        latitude = excluded.latitude, x = excluded.x, y = excluded.y, venue = excluded.venue,
        floor = excluded.floor, authored = true
      """)
  }

  /// Takes the rows in id order, as every other writer does.
  static func note(_ signs: [String: SignsOfLife], on connection: Connection) throws {
    guard !signs.isEmpty else { return }
    let (ids, times) = (Array(signs.keys), Array(signs.values))
    try connection.query(
      """
      insert into gateways as old (id, last_seen, left_at)
      select * from unnest(\(ids), \(times.map(\.lastSeen)), \(times.map(\.leftAt))) as new (id)
      order by id collate "C"
      on conflict (id) do update set last_seen = greatest(old.last_seen, excluded.last_seen),
        left_at = greatest(old.left_at, excluded.left_at)
      """)
  }

  /// Whether it was there.
  static func delete(_ id: String, on connection: Connection) throws -> Bool {
    try connection.query("delete from gateways where id = \(id)").affectedCount > 0
  }
}
