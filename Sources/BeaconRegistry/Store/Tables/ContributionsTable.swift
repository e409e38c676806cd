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
    var sums: [Contribution] = []
    for row in rows {
      let index = sums.firstIndex { $0.keyID == row.keyID } ?? sums.count
      if index == sums.count { sums.append(Contribution(beacon: beacon, keyID: row.keyID)) }
      sums[index].count(row.time)
    }
    return sums
  }

  private mutating func count(_ time: Date) {
    sightings += 1
    firstSeen = min(firstSeen, time)
    lastSeen = max(lastSeen, time)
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

  static func add(_ more: [Self], on connection: Connection) throws {
    guard !more.isEmpty else { return }
    try connection.enqueue(
      """
      insert into contributions as old (\(columns.names)) select * from \(columns.unnest(more))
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
      select distinct beacon from contributions
      where \(meeting(selection, only)) and beacon > \(after?.column ?? Bytes([]))
      order by beacon limit \(limit)
      """
    ).map { try BeaconID(column: $0.get(0)) }
  }

  static func countBeacons(
    _ selection: SightingSelection, _ only: BeaconID?, on connection: Connection
  ) throws -> Int {
    try connection.query(
      "select count(distinct beacon) from contributions where \(meeting(selection, only))")[0].get(
        0)
  }

  static func all(to ids: [BeaconID], on connection: Connection) throws -> [BeaconID: [Self]] {
    let rows = try connection.query(
      "select \(columns.names) from contributions where beacon = any(\(ids.map(\.column))) order by first_seen"
    )
    return Dictionary(grouping: try rows.map { try columns.read($0, into: Self()) }, by: \.beacon)
  }

  static func replace(_ changed: [Self], on connection: Connection) throws {
    try connection.query(
      """
      insert into contributions (\(columns.names)) select * from \(columns.unnest(changed))
      on conflict (beacon, key_id) do update set \(columns.list { "\($0) = excluded.\($0)" })
      """)
  }

  func delete(on connection: Connection) throws {
    try connection.query(
      "delete from contributions where beacon = \(beacon.column) and key_id = \(keyID)")
  }
}
