import BeaconContract
import Foundation
import Positioning
import Postgres

/// One row of `evidence`. Read and write it only while the beacon's document is locked.
struct StoredEvidence {
  private(set) var id: BeaconID
  var evidence = Evidence()
  var prunedThrough: Date?
  var life = Life()
  /// What the latest key to hear the beacon has sent that its row of `contributions` still lacks.
  /// That row exists, so the key's beacons can be found.
  private(set) var tally: Contribution?
  /// Nil if it has no row.
  var address: RowAddress?

  private static let columns: Columns<Self> = [
    Column("beacon", get: \.id.column, set: { $0.id = try BeaconID(column: $1) }),
    Column("ctid", \.address),
    Column("pruned_through", \.prunedThrough),
    Column("life", \.life.number),
    Column("afresh_at", \.life.afreshAt),
    Column(
      "state", get: { Bytes($0.evidence.bytes) },
      set: { $0.evidence = try Evidence(bytes: $1.bytes) }),
    Column(
      "sender", get: { $0.tally?.keyID },
      set: { row, key in row.tally = key.map { Contribution(beacon: row.id, keyID: $0) } }),
    Column("sent", get: { $0.tally?.sightings }, set: { $0.tally?.sightings = $1 ?? 0 }),
    Column(
      "first_sent", get: { $0.tally?.firstSeen },
      set: { $0.tally?.firstSeen = $1 ?? .distantFuture }),
    Column(
      "last_sent", get: { $0.tally?.lastSeen }, set: { $0.tally?.lastSeen = $1 ?? .distantPast }),
  ]
  /// Those that sightings change.
  private static let counted = columns.filter {
    ["state", "sender", "sent", "first_sent", "last_sent"].contains($0)
  }
  private static let assignments = counted.list { "\($0) = given.\($0)" }

  /// Why the sighting can no longer be taken, if it cannot.
  func refusal(of row: StoredSighting) -> String? {
    guard life.includes(row) else {
      return "this beacon's observations have been started afresh since that time"
    }
    guard let prunedThrough, row.statedTime <= prunedThrough else { return nil }
    return "this beacon's sightings from that time have been pruned, so it may be counted already"
  }

  /// Counts new sightings, and returns what `contributions` must take.
  mutating func count(_ rows: [StoredSighting]) -> [Contribution] {
    if rows.allSatisfy({ $0.keyID == tally?.keyID }) {
      for row in rows { tally?.count(row) }
      return []
    }
    var sums = Contribution.summing(rows, of: id)
    if var old = tally, old.sightings > 0 {
      for row in rows where row.keyID == old.keyID { old.count(row) }
      sums = sums.filter { $0.keyID != old.keyID } + [old]
    }
    tally = rows.last.map { Contribution(beacon: id, keyID: $0.keyID) }
    return sums
  }

  /// For contributions whose rows now hold all, or are to go.
  static func dropTallies(of contributions: [Contribution], on connection: Connection) throws {
    try connection.query(
      """
      update evidence set sender = null
      from unnest(\(contributions.map(\.beacon.column)), \(contributions.map(\.keyID)))
        as given (beacon, key_id)
      where evidence.beacon = given.beacon and sender = key_id
      """)
  }

  static func load(_ ids: [BeaconID], on connection: Connection) throws -> [BeaconID: Self] {
    try read(ask(for: ids, on: connection))
  }

  static func ask(for ids: [BeaconID], on connection: Connection) throws -> Answer {
    try connection.lookUp(ids.map(\.column), of: "bytea", preparedAs: "load_evidence") {
      "select \(columns.names) from evidence where beacon = any(\($0))"
    }
  }

  static func read(_ answer: Answer) throws -> [BeaconID: Self] {
    let rows = try answer.rows()
    var found = [BeaconID: Self](minimumCapacity: rows.count)
    for row in rows {
      let stored = try columns.read(row, into: Self(id: .blank))
      found[stored.id] = stored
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
      """)
  }

  /// Saves tallies too. A row must not have been written since it was read.
  static func saveCounted(_ all: [Self], on connection: Connection) throws {
    let new = all.filter { $0.address == nil }
    if !new.isEmpty {
      // A rival that is making the same beacon shows up when the documents are saved.
      try connection.enqueue(
        """
        insert into evidence (beacon, \(counted.names))
        select \(SQL(column: new.map(\.id.column))), \(counted.values(new))
        on conflict do nothing
        """, preparedAs: "insert_evidence")
    }
    let old = new.isEmpty ? all : all.filter { $0.address != nil }
    try connection.update(
      "evidence", at: old.compactMap(\.address), to: old, columns: counted, set: assignments,
      preparedAs: "update_evidence")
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
        state = excluded.state, pruned_through = null, sender = null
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
