import BeaconContract
import Foundation
import Positioning
import Postgres

/// One venue's rows of `surveys` and of the tables that refer to it. Having one means holding its
/// lock.
struct SurveyTables {
  let venue: String
  private let cutoff: Int
  let connection: Connection

  /// Names a row of `radio_maps`.
  struct MapKey: Hashable {
    let beacon: BeaconID
    let keyID: Int32
    var address: UInt64
  }

  /// Locks them for a change, and begins the survey if there is none.
  init(changing venue: String, on connection: Connection) throws {
    (self.venue, self.connection) = (venue, connection)
    cutoff = try connection.query(
      """
      insert into surveys (venue) values (\(venue))
      on conflict (venue) do update set version = excluded.version returning cutoff
      """)[0].get(0)
  }

  // MARK: Floors

  typealias Frames = [String: (frame: FloorFrame, isInMeters: Bool)]

  static func frames(of venue: String, on connection: Connection) throws -> Frames {
    try frames(where: "venue = \(venue)", on: connection)[venue] ?? [:]
  }

  /// By venue, and then by floor.
  static func frames(where condition: SQL = "true", on connection: Connection) throws -> [String:
    Frames]
  {
    var frames: [String: Frames] = [:]
    let rows = try connection.query(
      "select venue, floor, frame, meters_lead > 0 from survey_floors where \(condition)")
    for row in rows {
      let (venue, floor, numbers, isInMeters) = try row.decode(
        (String, String, [Double], Bool).self)
      frames[venue, default: [:]][floor] = FloorFrame(numbers: numbers).map { ($0, isInMeters) }
    }
    return frames
  }

  static func save(
    _ frame: FloorFrame, of path: FloorPath, addingLead lead: Int = 0, on connection: Connection
  ) throws {
    try connection.query(
      """
      insert into survey_floors as old values (\(path.venue), \(path.floor), \(frame.numbers), \(lead))
      on conflict (venue, floor) do update
        set frame = excluded.frame, meters_lead = old.meters_lead + excluded.meters_lead
      """)
  }

  static func cells(on path: FloorPath, on connection: Connection) throws -> [SurveyCell] {
    try connection.query(
      "select distinct cell from survey_cells where venue = \(path.venue) and \(isOn(path.floor))"
    ).map { SurveyCell(bits: UInt64(truncatingIfNeeded: try $0.get(0) as Int)) }
  }

  private static func isOn(_ floor: String) -> SQL {
    "(cell >> 32) & 4294967295 = \(Int(FloorPoint.floor(named: floor)))"
  }

  func delete(floor: String) throws {
    let number = FloorPoint.floor(named: floor)
    let all = try Self.maps(where: "venue = \(venue)", on: connection)
    let rest = all.compactMapValues { $0.without(floor: number) }
    try save(rest.filter { $0.value != all[$0.key] })
    try delete(all.keys.filter { rest[$0] == nil })
    try connection.query("delete from survey_cells where venue = \(venue) and \(Self.isOn(floor))")
    try connection.query(
      "delete from survey_trials where venue = \(venue) and floor = \(Int(number))")
    try connection.query("delete from survey_floors where venue = \(venue) and floor = \(floor)")
  }

  // MARK: Maps

  func maps(_ keys: [MapKey]) throws -> [MapKey: RadioMap] {
    try Self.maps(where: condition(keys), on: connection)
  }

  func keys(of beacons: [BeaconID]) throws -> [MapKey] {
    try connection.query(
      """
      select beacon, key_id, address from radio_maps
      where venue = \(venue) and beacon = any(\(beacons.map(\.column)))
      """
    ).map(Self.key)
  }

  /// `since` is no later than any reading that is new to them.
  func save(_ maps: [MapKey: RadioMap], since: Date = .distantFuture) throws {
    let keys = Array(maps.keys)
    try connection.query(
      """
      insert into radio_maps as old (venue, since, beacon, key_id, address, map)
      select \(venue), \(since), * from unnest(\(columns(keys)), \(maps.values.map { Bytes($0.bytes) }))
      on conflict (beacon, venue, key_id, address) do update
        set map = excluded.map, since = least(old.since, excluded.since)
      """)
  }

  func delete(_ keys: [MapKey]) throws {
    guard !keys.isEmpty else { return }
    try connection.query("delete from radio_maps where \(condition(keys))")
  }

  func columns(_ keys: [MapKey]) -> SQL {
    "\(keys.map(\.beacon.column)), \(keys.map(\.keyID)), \(keys.map { Int($0.address) })"
  }

  func condition(_ keys: [MapKey]) -> SQL {
    "venue = \(venue) and (beacon, key_id, address) in (select * from unnest(\(columns(keys))))"
  }

  static func key(_ row: Row) throws -> MapKey {
    try MapKey(
      beacon: BeaconID(column: row.get(0)), keyID: row.get(1),
      address: UInt64(truncatingIfNeeded: row.get(2) as Int))
  }

  private static func maps(where condition: SQL, on connection: Connection) throws -> [MapKey:
    RadioMap]
  {
    let rows = try connection.query(
      "select beacon, key_id, address, map from radio_maps where \(condition)")
    return Dictionary(
      uniqueKeysWithValues: try rows.map {
        try (key($0), RadioMap(bytes: ($0.get(3) as Bytes).bytes))
      })
  }

  // MARK: Cells and trials

  func addToCellsAndTrials(_ all: [(key: MapKey, reading: SurveyReading)]) throws {
    try connection.query(
      """
      insert into survey_cells as old (venue, key_id, cell, readings)
      select \(venue), key_id, cell, count(*)
      from unnest(\(all.map(\.key.keyID)), \(all.map { Int(truncatingIfNeeded: $0.reading.cell.bits) }))
        as new (key_id, cell)
      group by key_id, cell
      on conflict (venue, key_id, cell) do update set readings = old.readings + excluded.readings
      """)
    let trials = all.filter { $0.reading.stretch < cutoff }
    guard !trials.isEmpty else { return }
    let (readings, points) = (trials.map(\.reading), trials.map(\.reading.point))
    try connection.query(
      """
      insert into survey_trials (venue, beacon, key_id, address, floor, x, y, rssi, stretch, milliseconds)
      select \(venue), * from unnest(
        \(columns(trials.map(\.key))), \(points.map { Int($0.floor) }), \(points.map(\.x)),
        \(points.map(\.y)), \(readings.map(\.rssi)), \(readings.map(\.stretch)),
        \(readings.map(\.milliseconds)))
      """)
    try connection.query(
      """
      with lowered as (
        update surveys set cutoff = first_over.stretch
        from (
          select stretch from survey_trials where venue = \(venue)
          order by stretch offset \(Survey.mostTrials) limit 1) first_over
        where venue = \(venue) returning cutoff)
      delete from survey_trials where venue = \(venue) and stretch >= (select cutoff from lowered)
      """)
  }

  // MARK: Forgetting

  /// In order, which is the order to lock them in.
  static func venues(withMapsOf beacons: [BeaconID], on connection: Connection)
    throws -> [String]
  {
    try connection.query(
      "select distinct venue from radio_maps where \(rows(of: beacons, by: nil)) order by venue"
    ).map { try $0.get(0) }
  }

  func forget(_ beacons: [BeaconID], by keyID: Int32?) throws {
    for table in ["radio_maps", "survey_trials"] {
      try connection.query(
        "delete from \(unsafe: table) where venue = \(venue) and \(Self.rows(of: beacons, by: keyID))"
      )
    }
  }

  /// Deletes the cells of keys that have no map left, and the survey once nobody has.
  func dropWhatNoMapNeeds() throws {
    let keys: SQL = "select key_id from radio_maps where venue = \(venue)"
    try connection.query(
      "delete from survey_cells where venue = \(venue) and key_id not in (\(keys))")
    try connection.query("delete from surveys where venue = \(venue) and not exists (\(keys))")
  }

  static func delete(_ venue: String, on connection: Connection) throws {
    try connection.query("delete from surveys where venue = \(venue)")
  }

  fileprivate static func rows(of beacons: [BeaconID], by keyID: Int32?) -> SQL {
    let sender: SQL? = keyID.map { "key_id = \($0)" }
    return "beacon = any(\(beacons.map(\.column))) and \(sender ?? "true")"
  }

  // MARK: Reading

  static func versions(on connection: Connection) throws -> [(venue: String, version: UUID)] {
    try connection.query("select venue, version from surveys").map { try ($0.get(0), $0.get(1)) }
  }

  static func beacons(in venue: String, on connection: Connection) throws -> [BeaconID] {
    try connection.query("select distinct beacon from radio_maps where venue = \(venue)")
      .map { try BeaconID(column: $0.get(0)) }
  }

  /// Nil without a survey. Its writers then wait until the transaction ends.
  static func heldVersion(of venue: String, on connection: Connection) throws -> UUID? {
    try connection.query("select version from surveys where venue = \(venue) for share").first?.get(
      0)
  }

  /// With all keys' parts put together.
  static func survey(of venue: String, on connection: Connection) throws -> Survey {
    let parts = Dictionary(grouping: try maps(where: "venue = \(venue)", on: connection)) {
      $0.key.transmitter
    }
    let cells = try connection.query(
      "select cell, sum(readings)::bigint from survey_cells where venue = \(venue) group by cell"
    ).map { try (SurveyCell(bits: UInt64(truncatingIfNeeded: $0.get(0) as Int)), $0.get(1) as Int) }
    let trials = try connection.query(
      """
      select beacon, key_id, address, floor, x, y, rssi, stretch, milliseconds
      from survey_trials where venue = \(venue)
      """
    ).compactMap { row in
      let floor = UInt32(truncatingIfNeeded: try row.get(3) as Int)
      return try SurveyReading(
        key(row).transmitter, at: FloorPoint(floor: floor, x: row.get(4), y: row.get(5)),
        rssi: row.get(6), stretch: row.get(7), milliseconds: row.get(8))
    }
    return Survey(
      maps: parts.mapValues { RadioMap(merging: $0.map(\.value)) },
      cells: Dictionary(uniqueKeysWithValues: cells), trials: trials)
  }
}

extension SurveyTables.MapKey {
  fileprivate var transmitter: Transmitter {
    var transmitter = Transmitter(identity: beacon.bytes, mac: nil)
    transmitter.address = address
    return transmitter
  }
}

/// The table `heard_floors`. Write it only while the beacons' documents are locked.
enum HeardFloors {
  static func add(_ rows: [StoredSighting], on connection: Connection) throws {
    let sightings = rows.map(\.sighting)
    // A sighting without a signal gives no reason to think of a ceiling.
    try connection.query(
      """
      insert into heard_floors as old (beacon, key_id, venue, floor, sightings, loudest, since)
      select beacon, key_id, venue, floor, count(*), max(rssi), min(heard_at)
      from unnest(
        \(sightings.map(\.beacon.column)), \(rows.map(\.keyID)), \(sightings.map { $0.venue ?? "" }),
        \(sightings.map { $0.floor ?? "" }), \(sightings.map { $0.rssi ?? 0 }), \(rows.map(\.time))
      ) as new (beacon, key_id, venue, floor, rssi, heard_at)
      group by beacon, key_id, venue, floor
      on conflict (beacon, key_id, venue, floor) do update set
        sightings = old.sightings + excluded.sightings, loudest = greatest(old.loudest, excluded.loudest),
        since = least(old.since, excluded.since)
      """)
  }

  static func tallies(of ids: [BeaconID], on connection: Connection) throws -> [BeaconID:
    FloorTally]
  {
    var tallies: [BeaconID: FloorTally] = [:]
    let rows = try connection.query(
      """
      select beacon, nullif(venue, ''), nullif(floor, ''), sightings, loudest from heard_floors
      where beacon = any(\(ids.map(\.column)))
      """)
    for row in rows {
      try tallies[BeaconID(column: row.get(0)), default: FloorTally()].add(
        Storey(venue: row.get(1), floor: row.get(2)), count: row.get(3), loudest: row.get(4))
    }
    return tallies
  }

  /// Returns the beacons that had any rows.
  static func forget(_ ids: [BeaconID], by keyID: Int32?, on connection: Connection) throws
    -> Set<BeaconID>
  {
    let rows = try connection.query(
      "delete from heard_floors where \(SurveyTables.rows(of: ids, by: keyID)) returning beacon")
    return Set(try rows.map { try BeaconID(column: $0.get(0)) })
  }

  static func forget(venue: String, on connection: Connection) throws {
    try connection.query("delete from heard_floors where venue = \(venue)")
  }
}
