import BeaconContract
import Foundation
import Positioning
import Postgres

/// One row of `evidence`. Read and write it only while the beacon's document is locked.
struct StoredEvidence {
  var evidence = Evidence()
  var prunedThrough: Date?
  var life = Life()

  /// Why the sighting can no longer be taken, if it cannot.
  func refusal(of row: StoredSighting) -> String? {
    guard life.includes(row) else {
      return "this beacon's observations have been started afresh since that time"
    }
    guard let prunedThrough, row.statedTime <= prunedThrough else { return nil }
    return "this beacon's sightings from that time have been pruned, so it may be counted already"
  }

  static func load(_ ids: [BeaconID], on connection: Connection) throws -> [BeaconID: Self] {
    try read(ask(for: ids, on: connection))
  }

  static func ask(for ids: [BeaconID], on connection: Connection) throws -> Answer {
    try connection.lookUp(ids.map(\.column), of: "bytea", preparedAs: "load_evidence") {
      "select beacon, state, pruned_through, life, afresh_at from evidence where beacon = any(\($0))"
    }
  }

  static func read(_ answer: Answer) throws -> [BeaconID: Self] {
    let rows = try answer.rows()
    var found = [BeaconID: Self](minimumCapacity: rows.count)
    for row in rows {
      found[try BeaconID(column: row.get(0))] = Self(
        evidence: try Evidence(bytes: (row.get(1) as Bytes).bytes), prunedThrough: try row.get(2),
        life: try Life(number: row.get(3), afreshAt: row.get(4)))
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
    of id: BeaconID, from old: Evidence, on connection: Connection
  ) throws -> Evidence {
    var evidence = old
    var readings: [Reading] = []
    try StoredSighting.forEach(of: id, on: connection) { sighting in
      readings.append(sighting.reading)
      if readings.count == 1_000 { evidence.add(exchange(&readings, with: [])) }
    }
    evidence.add(readings)
    try save([(id, evidence)], on: connection)
    return evidence
  }

  static func count(on connection: Connection) throws -> Int {
    try connection.query("select count(*) from evidence")[0].get(0)
  }

  static func life(of id: BeaconID, on connection: Connection) throws -> Life {
    try connection.query("select life, afresh_at from evidence where beacon = \(id.column)")
      .first.map { try Life(number: $0.get(0), afreshAt: $0.get(1)) } ?? Life()
  }

  /// Of the next beacons that have ever been heard, in id order.
  static func lives(after id: BeaconID?, limit: Int, on connection: Connection) throws
    -> [(id: BeaconID, life: Life)]
  {
    try connection.query(
      """
      select beacon, life, afresh_at from evidence
      where beacon > \(id?.column ?? Bytes([])) order by beacon limit \(limit)
      """
    ).map { try (BeaconID(column: $0.get(0)), Life(number: $0.get(1), afreshAt: $0.get(2))) }
  }

  /// Of those that have ever been heard, with whether an erasure is partway through them.
  static func lives(of ids: [BeaconID], on connection: Connection) throws -> [(
    BeaconID, Life, Bool
  )] {
    try connection.query(
      """
      select beacon, life, afresh_at, exists (
        select from jobs where finished_at is null and at_beacon = evidence.beacon)
      from evidence where beacon = any(\(ids.map(\.column)))
      """
    ).map {
      try (BeaconID(column: $0.get(0)), Life(number: $0.get(1), afreshAt: $0.get(2)), $0.get(3))
    }
  }

  /// Gives beacons those lives, with nothing heard or pruned in them.
  static func begin(_ lives: [(id: BeaconID, life: Life)], on connection: Connection) throws {
    try connection.query(
      """
      insert into evidence (beacon, life, afresh_at, state)
      select *, \(Bytes(Evidence().bytes)) from unnest(
        \(lives.map(\.id.column)), \(lives.map(\.life.number)), \(lives.map(\.life.afreshAt)))
      on conflict (beacon) do update set life = excluded.life, afresh_at = excluded.afresh_at,
        state = excluded.state, pruned_through = null
      """)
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
