package import BeaconContract
package import Foundation
import Postgres

extension Registry {
  /// A page of raw sightings, newest first, and the cursor for the next.
  package func sightings(_ query: SightingsQuery) async throws -> (
    sightings: [Sighting], next: SightingsQuery.Cursor?
  ) {
    let limit = query.limit ?? Limits.defaultPageRows
    let older: SQL =
      query.after.map {
        "(observed_at, digest) < (\(Date(milliseconds: $0.milliseconds)), \($0.digest))"
      }
      ?? "true"
    let rows = try await pool.withConnection { connection in
      try connection.query(
        """
        select \(StoredSighting.columns) from sightings
        where beacon = \(query.beacon.column) and \(older)
        order by observed_at desc, digest desc limit \(limit + 1)
        """
      ).map(StoredSighting.init)
    }
    let last = rows.count > limit ? rows[limit - 1] : nil
    return (
      rows.prefix(limit).map(\.sighting),
      last.map { SightingsQuery.Cursor(milliseconds: $0.milliseconds, digest: $0.digest) }
    )
  }

  /// Deletes raw sightings from before `cutoff`, and counts them. Positions and counts remain.
  package func pruneSightings(before cutoff: Date) async throws -> Int {
    var pruned = 0
    var after = Bytes([])
    while !Task.isCancelled {
      let (last, count) = try await pool.write(timeout: .seconds(120)) { [after] connection in
        try Self.pruneSomeBeacons(after: after, before: cutoff, on: connection)
      }
      guard let last else { break }
      after = last
      pruned += count
    }
    return pruned
  }

  private static func pruneSomeBeacons(after: Bytes, before cutoff: Date, on connection: Connection)
    throws -> (last: Bytes?, count: Int)
  {
    // No statement joins `sightings` to another table, which Citus could not do.
    let candidates: [Bytes] = try connection.query(
      "select beacon from evidence where beacon > \(after) order by beacon limit 200"
    ).map { try $0.get(0) }
    let due: [Bytes] = try connection.query(
      "select distinct beacon from sightings where beacon = any(\(candidates)) and observed_at < \(cutoff)"
    ).map { try $0.get(0) }
    guard !due.isEmpty else { return (candidates.last, 0) }

    // The lock keeps a repeat from slipping in between the deletion and the note of it.
    _ = try Ledger(locking: due.map { DocumentID(try BeaconID(column: $0)) }, on: connection)
    let old: SQL = "beacon = any(\(due)) and observed_at < \(cutoff)"
    let newest = try connection.query(
      "select beacon, max(observed_at) from sightings where \(old) group by beacon"
    ).map { try $0.decode((Bytes, Date).self) }
    try connection.query(
      """
      update evidence set pruned_through = greatest(pruned_through, old.newest)
      from unnest(\(newest.map(\.0)), \(newest.map(\.1))) as old (beacon, newest)
      where evidence.beacon = old.beacon
      """)
    let count = try connection.query("delete from sightings where \(old)").affectedCount
    return (candidates.last, count)
  }
}
