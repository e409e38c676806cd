import BeaconContract
import Foundation
import Postgres

/// What one key has sent about one beacon.
struct Contribution {
  let beacon: BeaconID
  let keyID: Int32
  var sightings = 0
  var firstSeen = Date.distantFuture
  var lastSeen = Date.distantPast

  static func summing(_ rows: [StoredSighting], of beacon: BeaconID) -> [Contribution] {
    var byKey: [Int32: Contribution] = [:]
    for row in rows {
      byKey[row.keyID, default: Contribution(beacon: beacon, keyID: row.keyID)].count(row.time)
    }
    return Array(byKey.values)
  }

  static func add(_ more: [Contribution], on connection: Connection) throws {
    guard !more.isEmpty else { return }
    try connection.query(
      """
      insert into contributions as old (beacon, key_id, sightings, first_seen, last_seen)
      select * from unnest(
        \(more.map(\.beacon.column)), \(more.map(\.keyID)), \(more.map(\.sightings)),
        \(more.map(\.firstSeen)), \(more.map(\.lastSeen)))
      on conflict (beacon, key_id) do update set
        sightings = old.sightings + excluded.sightings,
        first_seen = least(old.first_seen, excluded.first_seen),
        last_seen = greatest(old.last_seen, excluded.last_seen)
      """)
  }

  private mutating func count(_ time: Date) {
    sightings += 1
    firstSeen = min(firstSeen, time)
    lastSeen = max(lastSeen, time)
  }
}
