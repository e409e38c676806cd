import BeaconContract
import Foundation
import Postgres

/// What one key has sent about one beacon.
struct Contribution {
  var beacon = BeaconID.blank
  var keyID: Int32 = 0
  var sightings = 0
  var firstSeen = Date.distantFuture
  var lastSeen = Date.distantPast
  /// Only what its pruned sightings said.
  var reported = Reported()

  static func summing(_ rows: [StoredSighting], of beacon: BeaconID) -> [Contribution] {
    var byKey: [Int32: Contribution] = [:]
    for row in rows {
      byKey[row.keyID, default: Contribution(beacon: beacon, keyID: row.keyID)].count(row)
    }
    return Array(byKey.values)
  }

  mutating func count(_ row: StoredSighting) {
    sightings += 1
    firstSeen = min(firstSeen, row.time)
    lastSeen = max(lastSeen, row.time)
  }
}

extension Contribution {
  private static let columns: Columns<Self> = [
    Column("beacon", get: \.beacon.column, set: { $0.beacon = try BeaconID(column: $1) }),
    Column("key_id", \.keyID),
    Column("sightings", \.sightings),
    Column("first_seen", \.firstSeen),
    Column("last_seen", \.lastSeen),
    Column("name", \.reported.name),
    Column("battery", \.reported.battery),
    Column("battery_seen", \.reported.batterySeen),
    Column("voltage", \.reported.voltage),
    Column("voltage_seen", \.reported.voltageSeen),
  ]

  /// The table, with what each beacon's row of `evidence` has counted since.
  static let whole: SQL = """
    (select contributions.beacon, key_id, sightings + coalesce(sent, 0) as sightings,
        least(first_seen, first_sent) as first_seen, greatest(last_seen, last_sent) as last_seen,
        name, battery, battery_seen, voltage, voltage_seen
      from contributions
      left join evidence on evidence.beacon = contributions.beacon and sender = key_id) as whole
    """

  static func add(_ more: [Self], on connection: Connection) throws {
    guard !more.isEmpty else { return }
    try connection.enqueue(
      """
      insert into contributions as old (\(columns.names)) select \(columns.values(more))
      on conflict (beacon, key_id) do update set
        sightings = old.sightings + excluded.sightings,
        first_seen = least(old.first_seen, excluded.first_seen),
        last_seen = greatest(old.last_seen, excluded.last_seen)
      """, preparedAs: "add_contributions")
  }

  private static func meeting(_ selection: SightingSelection, _ beacon: BeaconID?) -> SQL {
    let met = selection.condition(
      sender: { "key_id = \($0)" }, first: "first_seen", last: "last_seen")
    return beacon.map { "\(met) and beacon = \($0.column)" } ?? met
  }

  /// The next beacons, or the one, that may have selected sightings. In id order.
  static func beacons(
    _ selection: SightingSelection, _ only: BeaconID?, after: BeaconID?, limit: Int,
    on connection: Connection
  ) throws -> [BeaconID] {
    try connection.query(
      """
      select distinct beacon from \(whole)
      where \(meeting(selection, only)) and beacon > \(after?.column ?? Bytes([]))
      order by beacon limit \(limit)
      """
    ).map { try BeaconID(column: $0.get(0)) }
  }

  static func countBeacons(
    _ selection: SightingSelection, _ only: BeaconID?, on connection: Connection
  ) throws -> Int {
    try connection.query(
      "select count(distinct beacon) from \(whole) where \(meeting(selection, only))")[0].get(
        0)
  }

  static func all(to ids: [BeaconID], on connection: Connection) throws -> [BeaconID: [Self]] {
    let rows = try connection.query(
      "select \(columns.names) from \(whole) where beacon = any(\(ids.map(\.column))) order by first_seen"
    )
    return Dictionary(grouping: try rows.map { try columns.read($0, into: Self()) }, by: \.beacon)
  }

  /// Takes whole ones, as `all` gives them.
  static func replace(_ changed: [Self], on connection: Connection) throws {
    try StoredEvidence.dropTallies(of: changed, on: connection)
    try connection.query(
      """
      insert into contributions (\(columns.names)) select \(columns.values(changed))
      on conflict (beacon, key_id) do update set \(columns.list { "\($0) = excluded.\($0)" })
      """)
  }

  func delete(on connection: Connection) throws {
    try StoredEvidence.dropTallies(of: [self], on: connection)
    try connection.query(
      "delete from contributions where beacon = \(beacon.column) and key_id = \(keyID)")
  }
}
