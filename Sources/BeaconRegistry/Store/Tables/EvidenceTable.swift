import BeaconContract
import Foundation
import Positioning
import Postgres

/// One row of `evidence`. Read and write it only while the beacon's document is locked.
struct StoredEvidence {
  var evidence = Evidence()
  var prunedThrough: Date?

  static func load(_ ids: [BeaconID], on connection: Connection) throws -> [BeaconID: Self] {
    let rows = try connection.lookUp(ids.map(\.column), of: "bytea", preparedAs: "load_evidence") {
      "select beacon, state, pruned_through from evidence where beacon = any(\($0))"
    }
    var found: [BeaconID: Self] = [:]
    for row in rows {
      let (id, state, prunedThrough) = try row.decode((Bytes, Bytes, Date?).self)
      found[try BeaconID(column: id)] = Self(
        evidence: try Evidence(bytes: state.bytes), prunedThrough: prunedThrough)
    }
    return found
  }

  static func save(_ changed: [(id: BeaconID, evidence: Evidence)], on connection: Connection)
    throws
  {
    guard !changed.isEmpty else { return }
    try connection.enqueue(
      """
      insert into evidence (beacon, state)
      select * from unnest(\(changed.map(\.id.column)), \(changed.map { Bytes($0.evidence.bytes) }))
      on conflict (beacon) do update set state = excluded.state
      """, preparedAs: "save_evidence")
  }

  /// Adds all of a beacon's stored sightings to `old`, and saves the result.
  static func rebuild(
    of id: BeaconID, from old: Evidence, on connection: Connection,
    visiting visit: (StoredSighting) -> Void = { _ in }
  ) throws -> Evidence {
    var evidence = old
    var readings: [Reading] = []
    try StoredSighting.forEach(of: id, on: connection) { sighting in
      visit(sighting)
      readings.append(sighting.reading)
      if readings.count == 1_000 { evidence.add(exchange(&readings, with: [])) }
    }
    evidence.add(readings)
    try save([(id, evidence)], on: connection)
    return evidence
  }

  /// The next beacons that have ever been heard, in id order.
  static func beacons(after id: BeaconID?, limit: Int, on connection: Connection) throws
    -> [BeaconID]
  {
    try connection.query(
      "select beacon from evidence where beacon > \(id?.column ?? Bytes([])) order by beacon limit \(limit)"
    ).map { try BeaconID(column: $0.get(0)) }
  }

  static func notePruned(through newest: [(id: BeaconID, time: Date)], on connection: Connection)
    throws
  {
    try connection.query(
      """
      update evidence set pruned_through = greatest(pruned_through, old.newest)
      from unnest(\(newest.map(\.id.column)), \(newest.map(\.time))) as old (beacon, newest)
      where evidence.beacon = old.beacon
      """)
  }
}
