import BeaconContract
import Foundation
import Postgres
import RestMapping

/// One row of `events`, before it has an id.
struct StoredEvent: Sendable {
  let kind: RegistryEvent.Kind
  var time = Date()
  /// The start of the stay that a zone's event tells of.
  var stay: Date?
  let details: RegistryEvent.Details
}

extension StoredEvent {
  static let names: SQL = "events.id, events.type, events.at, events.data"

  /// From a row that begins with `names`.
  static func event(in row: Row) throws -> RegistryEvent {
    try RegistryEvent(
      id: (row.get(0) as Int).description, type: .init(rawValue: row.get(1)), timestamp: row.get(2),
      data: Mapper().decode(RegistryEvent.Details.self, from: Data((row.get(3) as Bytes).bytes)))
  }

  /// Numbers the events, and queues them for the hooks that want them. From here to the commit,
  /// every other writer waits.
  static func insert(_ events: [Self], on connection: Connection) throws {
    guard !events.isEmpty else { return }
    let data = try events.map { String(decoding: try Mapper().encode($0.details), as: UTF8.self) }
    try connection.enqueue(
      """
      with counter as (
        update registry set last_event = \(events.count)
          + greatest(last_event, (extract(epoch from clock_timestamp()) * 1e6)::bigint)
        returning last_event - \(events.count) as previous),
      new as (
        insert into events (id, type, at, stay, beacon, data)
        select previous + number, type, at, stay, beacon, data from counter, unnest(
          \(events.map(\.kind.rawValue)), \(events.map(\.time)), \(events.map(\.stay)),
          \(events.map(\.details.beacon?.column)), \(data)
        ) with ordinality as given (type, at, stay, beacon, data, number)
        returning id, type)
      insert into deliveries (event, hook)
      select new.id, hooks.id from new join hooks on new.type = any(hooks.types) and not hooks.gone
      """, preparedAs: "insert_events")
  }

  /// Every event up to this id is committed.
  static func lastID(on connection: Connection) throws -> Int {
    try counter("last_event", on: connection)
  }

  static func lastExpiredID(on connection: Connection) throws -> Int {
    try counter("last_expired_event", on: connection)
  }

  private static func counter(_ name: SQL, on connection: Connection) throws -> Int {
    guard let row = try connection.query("select \(name) from registry").first else {
      throw APIError.beingRestored
    }
    return try row.get(0)
  }

  /// Oldest first. No `kinds` means all.
  static func page(
    after: Int, through: Int, of kinds: [RegistryEvent.Kind], limit: Int, on connection: Connection
  ) throws -> [RegistryEvent] {
    let wanted: SQL = kinds.isEmpty ? "true" : "type = any(\(kinds.map(\.rawValue)))"
    return try connection.query(
      """
      select \(names) from events where id > \(after) and id <= \(through) and \(wanted)
      order by id limit \(limit)
      """
    ).map(event(in:))
  }

  /// Deletes some of those that were written before `cutoff`, with their deliveries, and counts them.
  static func expireSome(before cutoff: Date, on connection: Connection) throws -> Int {
    let limit = cutoff.milliseconds * 1_000
    let ids: [Int] = try connection.query(
      "select id from events where id < \(limit) order by id limit 10000"
    ).map { try $0.get(0) }
    try Delivery.drop(through: ids.last ?? limit - 1, on: connection)
    guard let last = ids.last else { return 0 }
    try connection.query("delete from events where id = any(\(ids))")
    try connection.query(
      "update registry set last_expired_event = greatest(last_expired_event, \(last))")
    return ids.count
  }

  /// After stays have been cut short. Those that are deleted take their events with them.
  static func deleteOutsideStays(of id: BeaconID, on connection: Connection) throws {
    try connection.query(
      """
      delete from events using stays
      where events.beacon = \(id.column) and stays.beacon = \(id.column) and stay = started_at
        and at not between started_at and ended_at
      """)
  }
}

/// What has been announced of beacons' silence.
extension Document {
  /// Some of the owner's beacons that were last heard before `horizon` and are not yet marked, the
  /// longest unheard first. They are silent if that was before `cutoff` too.
  static func unmarked(
    heardBefore horizon: Date, cutoff: Date, on connection: Connection
  ) throws -> [(id: BeaconID, lastSeen: Date)] {
    try connection.query(
      """
      select id, last_seen from documents
      where authored and last_seen < \(horizon) and (not silent or silent is null
        and last_seen > (select \(cutoff) - (now() - events_began) from registry))
      order by last_seen limit 20000
      """
    ).compactMap { row in try BeaconID(row.get(0)).map { try ($0, row.get(1)) } }
  }

  /// No row shows this, so it takes no sequence number. They must be locked.
  static func markSilent(_ ids: [BeaconID], on connection: Connection) throws {
    try connection.query(
      "update documents set silent = true where id = any(\(ids.map(\.description)))")
  }
}
