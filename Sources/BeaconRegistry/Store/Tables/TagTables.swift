import BeaconContract
import Foundation
import Positioning
import Postgres

/// One row of `stays`. Write it only while the beacon's document is locked.
struct StoredStay: Sendable {
  var beacon = BeaconID.blank
  var stay = Stay(at: .distantPast, coordinate: .nullIsland)
  /// How many its position is the mean of.
  var fixes = 0
  /// Those whose sightings made it.
  var keyIDs: Set<Int32> = []
}

extension StoredStay {
  private static let columns: Columns<Self> = [
    Column("beacon", get: \.beacon.column, set: { $0.beacon = try BeaconID(column: $1) }),
    Column("started_at", \.stay.start),
    Column("ended_at", \.stay.end),
    Column(
      "longitude", get: \.stay.coordinate.longitude,
      set: { $0.stay.coordinate = try Coordinate(longitude: $1, latitude: 0) }),
    Column(
      "latitude", get: \.stay.coordinate.latitude,
      set: {
        $0.stay.coordinate = try Coordinate(longitude: $0.stay.coordinate.longitude, latitude: $1)
      }),
    Column("fixes", \.fixes),
    Column("venue", \.stay.venue),
    Column("floor", \.stay.floor),
    Column("zone", \.stay.zone),
    Column("gateway", \.stay.gateway),
    Column(
      "keys", get: { $0.keyIDs.sorted().map(\.description).joined(separator: " ") },
      set: { $0.keyIDs = Set($1.split(separator: " ").compactMap { Int32($0) }) }),
  ]

  private static func select(_ rest: SQL, on connection: Connection) throws -> [Self] {
    try connection.query("select \(columns.names) from \(rest)")
      .map { try columns.read($0, into: Self()) }
  }

  /// The newest of each of the beacons that have any.
  static func last(of ids: [BeaconID], on connection: Connection) throws -> [Self] {
    try select(
      """
      unnest(\(ids.map(\.column))) as wanted (id), lateral (
        select * from stays where beacon = wanted.id order by started_at desc limit 1) as newest
      """, on: connection)
  }

  /// Oldest first.
  static func page(_ query: TrackQuery, limit: Int, on connection: Connection) throws -> [Self] {
    let from: SQL? = query.from.map { "ended_at >= \($0)" }
    let to: SQL? = query.to.map { "started_at <= \($0)" }
    let after: SQL? = query.after.map { "started_at > \($0)" }
    return try select(
      """
      stays where beacon = \(query.beacon.column)
        and \(from ?? "true") and \(to ?? "true") and \(after ?? "true")
      order by started_at limit \(limit)
      """, on: connection)
  }

  /// Those on a floor, or where that is nil, by one of the gateways.
  static func all(
    in venue: String, on floor: String?, orBy gateways: [String], on connection: Connection
  ) throws -> [Self] {
    let chosen: SQL = floor.map { "floor = \($0)" } ?? "gateway = any(\(gateways))"
    return try select("stays where venue = \(venue) and \(chosen)", on: connection)
  }

  /// The next beacons that have a stay from before `cutoff`, in id order.
  static func beacons(after id: BeaconID?, before cutoff: Date, on connection: Connection) throws
    -> [BeaconID]
  {
    try connection.query(
      """
      select distinct beacon from stays
      where beacon > \(id?.column ?? Bytes([])) and started_at < \(cutoff) order by beacon limit 20
      """
    ).map { try BeaconID(column: $0.get(0)) }
  }

  static func save(_ stays: [Self], on connection: Connection) throws {
    guard !stays.isEmpty else { return }
    try connection.query(
      """
      insert into stays (\(columns.names)) select \(columns.values(stays))
      on conflict (beacon, started_at) do update set \(columns.list { "\($0) = excluded.\($0)" })
      """)
  }

  /// Counts those that it deletes. One that lasted beyond `cutoff` then starts there.
  static func delete(of id: BeaconID, before cutoff: Date, on connection: Connection) throws -> Int
  {
    let earlier: SQL = "beacon = \(id.column) and started_at < \(cutoff)"
    let deleted = try connection.query(
      "delete from stays where \(earlier) and ended_at <= \(cutoff)")
    try connection.query("update stays set started_at = \(cutoff) where \(earlier)")
    try StoredEvent.deleteOutsideStays(of: id, on: connection)
    return deleted.affectedCount
  }

  /// One that began before `start` then ends there.
  static func delete(of id: BeaconID, since start: Date, on connection: Connection) throws {
    let later: SQL = "beacon = \(id.column) and ended_at >= \(start)"
    try connection.query("delete from stays where \(later) and started_at >= \(start)")
    try connection.query("update stays set ended_at = \(start) where \(later)")
    try StoredEvent.deleteOutsideStays(of: id, on: connection)
  }

  /// Deletes those that began in a period, and returns the one before. If that one lasted into the
  /// period, it comes back ending at its start.
  static func clear(of id: BeaconID, from start: Date, through end: Date, on connection: Connection)
    throws -> Self?
  {
    try connection.query(
      "delete from stays where beacon = \(id.column) and started_at between \(start) and \(end)")
    var before = try select(
      "stays where beacon = \(id.column) and started_at < \(start) order by started_at desc limit 1",
      on: connection
    ).first
    if before?.stay.end ?? start > start { before?.stay.end = start }
    return before
  }

  /// Deletes those that selected sightings may have had a part in, and returns the first's start.
  static func delete(of id: BeaconID, _ selection: SightingSelection, on connection: Connection)
    throws -> Date?
  {
    let touched = selection.condition(
      sender: { "\($0.description) = any(string_to_array(keys, ' '))" }, first: "started_at",
      last: "ended_at")
    return try connection.query(
      """
      with deleted as (
        delete from stays where beacon = \(id.column) and \(touched) returning started_at)
      select min(started_at) from deleted
      """)[0].get(0)
  }

  static func forget(venue: String, on connection: Connection) throws {
    try connection.query("update stays set venue = null where venue = \(venue)")
  }
}

/// The table `tags`.
extension TagFollower {
  static func load(_ ids: [BeaconID], on connection: Connection) throws -> [BeaconID: Self] {
    let rows = try connection.query(
      "select beacon, state from tags where beacon = any(\(ids.map(\.column)))")
    return Dictionary(
      uniqueKeysWithValues: try rows.map {
        try (BeaconID(column: $0.get(0)), Self(bytes: ($0.get(1) as Bytes).bytes))
      })
  }

  static func save(_ changed: [(id: BeaconID, follower: Self)], on connection: Connection) throws {
    guard !changed.isEmpty else { return }
    try connection.query(
      """
      insert into tags (beacon, state)
      select * from unnest(\(changed.map(\.id.column)), \(changed.map { Bytes($0.follower.bytes) }))
      on conflict (beacon) do update set state = excluded.state
      """)
  }

  static func delete(_ ids: [BeaconID], on connection: Connection) throws {
    try connection.query("delete from tags where beacon = any(\(ids.map(\.column)))")
  }
}
