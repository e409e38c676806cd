import BeaconContract
import Foundation
import Postgres

/// One row of `jobs`.
struct StoredJob: Sendable {
  /// In the order in which they go. Pruning must not take sightings from under an erasure, nor a
  /// purge the note that a beacon has leftovers.
  enum Kind: String, CaseIterable {
    case erase
    case eraseTrack = "erase_track"
    case cleanUp = "clean_up"
    case purge
    case prune
    case pruneTracks = "prune_tracks"
  }

  var info = JobInfo()
  /// The beacon that an erasure is partway through, which each of its steps sets.
  var unfinishedBeacon: BeaconID?
  private var bookmarkText: String?

  init(_ kind: Kind) {
    info.kind = kind.rawValue
  }

  var kind: Kind? { Kind(rawValue: info.kind) }

  /// Where its next step begins. Nil before the first.
  func bookmark<Bookmark: Decodable>(as type: Bookmark.Type) throws -> Bookmark? {
    try bookmarkText.map { try JSONDecoder().decode(type, from: Data($0.utf8)) }
  }

  mutating func setBookmark(_ bookmark: some Encodable) throws {
    bookmarkText = String(decoding: try JSONEncoder().encode(bookmark), as: UTF8.self)
  }

  mutating func finish() {
    (info.finishedAt, bookmarkText) = (Date(), nil)
  }
}

extension StoredJob {
  private static let columns: Columns<Self> = [
    Column("id", get: { Int32($0.info.id) }, set: { $0.info.id = Int($1) }),
    Column("kind", \.info.kind),
    Column("key_id", \.info.keyID),
    Column(
      "beacon", get: \.info.beacon?.column,
      set: { $0.info.beacon = try $1.map(BeaconID.init(column:)) }),
    Column("period_start", \.info.from),
    Column("period_end", \.info.to),
    Column("removed", \.info.removed),
    Column("stays", \.info.stays),
    Column("reread", \.info.reread),
    Column("beacons_done", \.info.beaconsDone),
    Column("beacons", \.info.beacons),
    Column("bookmark", \.bookmarkText),
    Column("created_at", \.info.createdAt),
    Column("finished_at", \.info.finishedAt),
    Column(
      "failed_at is not null", get: { $0.info.error != nil },
      set: { $0.info.error = $1 ? StoredJob.failure : nil }),
  ]

  private static let failure =
    "A step has failed, and is tried again each minute. The server's log has the cause."
  /// Only a server that is told to prune does so: an operator may restart it to stop that.
  private static let isPruning: SQL = "kind in ('prune', 'prune_tracks')"
  private static let isStale: SQL = """
    (finished_at is not null and finished_at < now() - interval '7 days'
      or \(isPruning) and finished_at is null and updated_at < now() - interval '1 day')
    """

  private static func select(_ rest: SQL, on connection: Connection) throws -> [Self] {
    try connection.query("select \(columns.names) from jobs \(rest)")
      .map { try columns.read($0, into: Self(.erase)) }
  }

  static func load(_ id: Int, on connection: Connection) throws -> Self? {
    try select("where id = \(id)", on: connection).first
  }

  static func list(on connection: Connection) throws -> [Self] {
    try select(
      "where not \(isStale) order by finished_at is not null, id desc limit 100", on: connection)
  }

  /// Returns its id.
  func insert(on connection: Connection) throws -> Int {
    try connection.query(
      """
      insert into jobs (kind, key_id, beacon, period_start, period_end, beacons, bookmark)
      values (\(info.kind), \(info.keyID), \(info.beacon?.column), \(info.from), \(info.to),
        \(info.beacons), \(bookmarkText))
      returning id
      """)[0].get(0)
  }

  /// Returns its id, or that of the same job if that is under way. A pruning takes the new cutoff.
  func begin(on connection: Connection) throws -> Int {
    try connection.query("select pg_advisory_xact_lock(hashtext('beacond new job'))")
    try connection.query(
      """
      delete from jobs where \(Self.isStale)
        or \(Self.isPruning) and removed + stays = 0 and finished_at < now() - interval '1 minute'
      """)
    let same = try connection.query(
      """
      update jobs set period_end = \(info.to), failed_at = null
      where finished_at is null and kind = \(info.kind) and kind <> 'purge'
        and key_id is not distinct from \(info.keyID)
        and beacon is not distinct from \(info.beacon?.column)
        and period_start is not distinct from \(info.from)
        and (period_end is not distinct from \(info.to) or \(Self.isPruning))
      returning id
      """)
    return try same.first?.get(0) ?? insert(on: connection)
  }

  private static func isDue(orPruning id: Int?) -> SQL {
    """
    finished_at is null and (failed_at is null or failed_at < now() - interval '1 minute')
      and (not \(isPruning) or id = \(id))
    """
  }

  static func isAnyDue(on connection: Connection) throws -> Bool {
    try !connection.query("select from jobs where \(isDue(orPruning: nil)) limit 1").isEmpty
  }

  /// The job whose turn it is, which stays this transaction's alone. Nil if there is none, or if
  /// another transaction is taking a step of any job.
  static func takeTurn(orPruning id: Int?, on connection: Connection) throws -> Self? {
    // A restore locks `documents` first too. Steps walk indexes, whatever the statistics say.
    try connection.execute(
      script: """
        lock table documents in access share mode;
        set local enable_seqscan = off; set local enable_bitmapscan = off; set local jit = off
        """)
    let isFree = try connection.query("select pg_try_advisory_xact_lock(hashtext('beacond step'))")
    guard try isFree[0].get(0) else { return nil }
    return try select(
      """
      where \(isDue(orPruning: id))
      order by array_position(\(Kind.allCases.map(\.rawValue)), kind), id limit 1
      """, on: connection
    ).first
  }

  func saveProgress(on connection: Connection) throws {
    try connection.query(
      """
      update jobs set removed = \(info.removed), stays = \(info.stays), reread = \(info.reread),
        beacon = \(info.beacon?.column), beacons_done = \(info.beaconsDone), beacons = \(info.beacons),
        bookmark = \(bookmarkText), at_beacon = \(unfinishedBeacon?.column),
        finished_at = \(info.finishedAt), updated_at = now(), failed_at = null
      where id = \(info.id)
      """)
  }

  static func noteFailure(of id: Int, on connection: Connection) throws {
    try connection.query("update jobs set failed_at = now() where id = \(id)")
  }

  /// Deletes the finished jobs that name the beacons.
  static func forget(_ beacons: [BeaconID], on connection: Connection) throws {
    try connection.query(
      """
      delete from jobs where finished_at is not null and beacon = any(\(beacons.map(\.column)))
      """)
  }
}

/// Where a job is that goes through beacons in order.
struct JobBookmark: Codable {
  /// The last beacon that is done.
  var after: BeaconID?
  /// One that takes several steps.
  var current: BeaconID?
  var position: SightingWindow.Position?
}

/// One row of `leftovers`.
struct Leftover {
  /// The value of the `beacon` column of its sightings.
  let key: Bytes
  let afreshAt: Date?

  /// Begins a job that removes them.
  static func leave(_ all: [Self], of beacon: BeaconID?, on connection: Connection) throws {
    var job = StoredJob(.cleanUp)
    (job.info.beacon, job.info.beacons) = (beacon, all.count)
    try connection.query(
      """
      insert into leftovers (job, beacon, afresh_at)
      select \(job.insert(on: connection)), * from unnest(\(all.map(\.key)), \(all.map(\.afreshAt)))
      """)
  }

  static func first(of job: Int, on connection: Connection) throws -> Self? {
    try connection.query(
      "select beacon, afresh_at from leftovers where job = \(job) order by beacon limit 1"
    ).first.map { try Self(key: $0.get(0), afreshAt: $0.get(1)) }
  }

  func delete(from job: Int, on connection: Connection) throws {
    try connection.query("delete from leftovers where job = \(job) and beacon = \(key)")
  }
}
