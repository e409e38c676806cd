import BeaconContract
import Foundation
import Positioning
import Postgres

extension SurveyTables {
  typealias TimedReading = (key: MapKey, reading: SurveyReading, time: Date)

  /// Takes readings back out of the maps, the cells and the trials.
  func subtract(_ all: [TimedReading]) throws {
    let wanted = Array(Set(all.flatMap { [$0.key, $0.key.withoutAddress] }))
    let rows = try connection.query(
      "select beacon, key_id, address, since from radio_maps where \(condition(wanted))")
    let starts = Dictionary(
      uniqueKeysWithValues: try rows.map { try (Self.key($0), $0.get(3) as Date) })
    // A surplus address has no map of its own.
    func home(of key: MapKey) -> MapKey { starts[key] == nil ? key.withoutAddress : key }
    let held = all.filter { $0.time >= starts[home(of: $0.key)] ?? .distantFuture }
    guard !held.isEmpty else { return }

    let byMap = Dictionary(grouping: held) { home(of: $0.key) }
    var rest: [MapKey: RadioMap] = [:]
    for (key, map) in try maps(Array(byMap.keys)) {
      rest[key] = map.subtracting(byMap[key, default: []].map(\.reading))
    }
    try save(rest)
    try delete(byMap.keys.filter { rest[$0] == nil })

    let readings = held.map(\.reading)
    try connection.query(
      """
      update survey_cells as old set readings = old.readings - gone.count
      from (
        select key_id, cell, count(*) from unnest(
          \(held.map(\.key.keyID)), \(readings.map { Int(truncatingIfNeeded: $0.cell.bits) })
        ) as given (key_id, cell) group by key_id, cell) as gone
      where venue = \(venue) and old.key_id = gone.key_id and old.cell = gone.cell
      """)
    try connection.query(
      """
      delete from survey_cells
      where venue = \(venue) and key_id = any(\(Array(Set(held.map(\.key.keyID))))) and readings <= 0
      """)
    try connection.query(
      """
      delete from survey_trials
      where venue = \(venue) and (beacon, key_id, address, stretch, milliseconds) in (
        select * from unnest(
          \(columns(held.map(\.key))), \(readings.map(\.stretch)), \(readings.map(\.milliseconds))))
      """)
  }
}

extension HeardFloors {
  /// Takes sightings of one beacon back out, and returns whether any was in. Unless it is
  /// `keepingLoudest`, a loudest signal that goes must be found again with `raiseLoudest`.
  static func subtract(_ rows: [StoredSighting], keepingLoudest: Bool, on connection: Connection)
    throws -> Bool
  {
    guard let id = rows.first?.sighting.beacon else { return false }
    let changed = try update(
      """
      sightings = old.sightings - heard.count,
      loudest = case when \(keepingLoudest) or heard.loudest < old.loudest then old.loudest else -999 end
      """, by: rows, on: connection)
    try connection.query("delete from heard_floors where beacon = \(id.column) and sightings <= 0")
    return changed > 0
  }

  static func raiseLoudest(by rows: [StoredSighting], on connection: Connection) throws {
    guard !rows.isEmpty else { return }
    _ = try update("loudest = greatest(old.loudest, heard.loudest)", by: rows, on: connection)
  }

  private static func update(
    _ assignments: SQL, by rows: [StoredSighting], on connection: Connection
  ) throws -> Int {
    let sightings = rows.map(\.sighting)
    let beacon = sightings.first?.beacon.column
    return try connection.query(
      """
      update heard_floors as old set \(assignments)
      from (
        select key_id, venue, floor, count(*), max(rssi) as loudest
        from unnest(
          \(rows.map(\.keyID)), \(sightings.map { $0.venue ?? "" }), \(sightings.map { $0.floor ?? "" }),
          \(sightings.map { $0.rssi ?? 0 }), \(rows.map(\.time))
        ) as given (key_id, venue, floor, rssi, heard_at) join heard_floors using (key_id, venue, floor)
        where beacon = \(beacon) and heard_at >= since group by key_id, venue, floor) as heard
      where old.beacon = \(beacon)
        and (old.key_id, old.venue, old.floor) = (heard.key_id, heard.venue, heard.floor)
      """
    ).affectedCount
  }
}
