import BeaconContract
import Foundation
import Postgres

/// Which rows of `sightings` are a beacon's. Others may be waiting for a job to remove them.
struct Life: Codable, Hashable, Sendable {
  /// How many deletions of the id have left sightings behind.
  var number: Int32 = 0
  /// When its observations were last started afresh.
  var afreshAt: Date?

  /// The value of their `beacon` column.
  func key(of id: BeaconID) -> Bytes {
    number == 0 ? id.column : Bytes(id.bytes + withUnsafeBytes(of: number.bigEndian, Array.init))
  }

  func rows(of id: BeaconID) -> SQL {
    guard let afreshAt else { return "beacon = \(key(of: id))" }
    return """
      beacon = \(key(of: id)) and observed_at > \(afreshAt)
        and coalesce(received_at, observed_at) > \(afreshAt)
      """
  }

  func includes(_ row: StoredSighting) -> Bool { row.time > afreshAt ?? .distantPast }
}

extension BeaconID {
  /// From the `beacon` column of `sightings`, which may end in the number of a life.
  init(sightingKey key: Bytes) throws {
    try self.init(column: key.bytes.count > 20 ? Bytes(Array(key.bytes.prefix(20))) : key)
  }
}

/// The next few of one beacon's sightings, by time, which are as much as one step of a job takes.
struct SightingWindow {
  struct Position: Codable, Sendable {
    let time: Date
    let digest: Int
  }

  static let size = 1_000
  /// No sighting is stored further ahead of the time that it counts for.
  static let longestLead: TimeInterval = 86_400 + 1

  private let condition: SQL
  private let connection: Connection
  /// Where the next one begins. Nil for the last.
  let end: Position?

  init(where rows: SQL, after start: Position?, on connection: Connection) throws {
    let rest = Self.rest(of: rows, after: start)
    self.connection = connection
    end = try connection.query(
      """
      select observed_at, digest from sightings where \(rest)
      order by observed_at, digest offset \(Self.size - 1) limit 1
      """
    ).first.map { try Position(time: $0.get(0), digest: $0.get(1)) }
    condition =
      end.map {
        "\(rest) and observed_at <= \($0.time) and (observed_at < \($0.time) or digest <= \($0.digest))"
      } ?? rest
  }

  private static func rest(of rows: SQL, after start: Position?) -> SQL {
    start.map { "\(rows) and (observed_at, digest) > (\($0.time), \($0.digest))" } ?? rows
  }

  /// Oldest first.
  func sightings() throws -> [StoredSighting] {
    try connection.query(
      "select \(StoredSighting.names) from sightings where \(condition) order by observed_at, digest"
    ).map(StoredSighting.init)
  }

  /// Deletes those that are selected, and returns them.
  func take(_ selection: SightingSelection = SightingSelection()) throws -> [StoredSighting] {
    try StoredSighting.take(where: "\(condition) and \(selection.sightings)", on: connection)
  }

  /// Counts those that it deletes.
  func delete() throws -> Int {
    try connection.query("delete from sightings where \(condition)").affectedCount
  }

  /// Removes those from before a fresh start, and counts them. A repeat of one that has no time,
  /// or a time still to come, would pass for new, so of those the digest stays.
  func delete(through afreshAt: Date) throws -> Int {
    let deleted = try connection.query(
      "delete from sightings where \(condition) and observed_at <= \(afreshAt) and not untimed")
    let kept = ["beacon", "observed_at", "digest", "untimed", "received_at", "in_meters", "key_id"]
    let blanks = StoredSighting.columns.list { kept.contains($0) ? nil : "\($0) = null" }
    let blanked = try connection.query(
      """
      update sightings set \(blanks), key_id = -1
      where \(condition) and coalesce(received_at, observed_at) <= \(afreshAt) and key_id >= 0
      """)
    return deleted.affectedCount + blanked.affectedCount
  }
}

/// Sightings by their sender, and by the time that they count for.
struct SightingSelection: Sendable {
  var keyID: Int32?
  var from: Date?
  /// The first time that is left out.
  var to: Date?

  func contains(_ time: Date?) -> Bool {
    time.map { $0 >= from ?? .distantPast && $0 < to ?? .distantFuture } == true
  }

  var milliseconds: Range<Int> {
    let start = from?.milliseconds ?? .min
    return start..<max(start, to?.milliseconds ?? .max)
  }

  /// For rows that each span some time.
  func condition(sender: (Int32) -> SQL, first: SQL, last: SQL) -> SQL {
    let parts: [SQL?] = [
      keyID.map(sender), from.map { "\(last) >= \($0)" }, to.map { "\(first) < \($0)" },
    ]
    return parts.compactMap { $0 }.reduce("true") { "\($0) and \($1)" }
  }

  fileprivate var sightings: SQL {
    let time: SQL = "coalesce(received_at, observed_at)"
    return condition(sender: { "key_id = \($0)" }, first: time, last: time)
  }
}

extension StoredSighting {
  /// Where those of a beacon lie that count for a time in that period.
  static func stored(of id: BeaconID, in life: Life, from start: Date, through end: Date) -> SQL {
    """
    \(life.rows(of: id)) and observed_at >= \(start)
      and observed_at <= \(end + SightingWindow.longestLead)
    """
  }

  /// Whether or not they still count.
  static func stored(under key: Bytes, before cutoff: Date?) -> SQL {
    cutoff.map { "beacon = \(key) and observed_at < \($0)" } ?? "beacon = \(key)"
  }

  /// Deletes rows, and returns them oldest first.
  fileprivate static func take(where condition: SQL, on connection: Connection) throws -> [Self] {
    try connection.query("delete from sightings where \(condition) returning \(names)")
      .map(Self.init).sorted { $0.statedTime < $1.statedTime }
  }

  static func take(under keys: [Bytes], before cutoff: Date, on connection: Connection) throws
    -> [Self]
  {
    try take(where: "beacon = any(\(keys)) and observed_at < \(cutoff)", on: connection)
  }

  /// The beacon of each of the first sightings from before `cutoff`, up to a window's size.
  static func firstBeacons(under keys: [Bytes], before cutoff: Date, on connection: Connection)
    throws -> [BeaconID]
  {
    try connection.query(
      """
      select beacon from sightings where beacon = any(\(keys)) and observed_at < \(cutoff)
      order by beacon, observed_at limit \(SightingWindow.size)
      """
    ).map { try BeaconID(sightingKey: $0.get(0)) }
  }
}
