import BeaconContract
package import Foundation
import Postgres

extension Registry {
  /// Deletes raw sightings from before `cutoff`, and counts them. Positions and counts remain.
  package func pruneSightings(before cutoff: Date) async throws -> Int {
    let id = try await writer.write { ledger in
      var job = StoredJob(.prune)
      (job.info.to, job.info.beacons) = (cutoff, try StoredEvidence.count(on: ledger.connection))
      return try job.begin(on: ledger.connection)
    }
    return try await finish(job: id, isPruning: true).removed
  }
}

/// The beacons must be locked, or a repeat could slip in between the deletion and the note of it.
extension Ledger {
  private static let (beaconsSearched, beaconsPruned) = (500, 100)

  func pruneSome(for job: inout StoredJob) throws {
    var bookmark = try job.bookmark(as: JobBookmark.self) ?? JobBookmark()
    let cutoff = job.info.to ?? .distantPast
    if let id = bookmark.current {
      try lockToObserve([id])
      job.info.removed += try pruneWindow(of: id, before: cutoff, after: &bookmark.position)
      if bookmark.position == nil {
        (bookmark.after, bookmark.current) = (id, nil)
        job.info.beaconsDone += 1
      }
      return try job.setBookmark(bookmark)
    }

    let candidates = try StoredEvidence.lives(
      after: bookmark.after, limit: Self.beaconsSearched, on: connection)
    guard !candidates.isEmpty else { return job.finish() }
    let found = try StoredSighting.firstBeacons(
      under: candidates.map { $0.life.key(of: $0.id) }, before: cutoff, on: connection)
    let due = Set(found).sorted()
    // The first whose sightings are left to another step.
    let next =
      due.dropFirst(Self.beaconsPruned).first
      ?? (found.count == SightingWindow.size ? found.last : nil)
    let passed = candidates.map(\.id).prefix { $0 != next }
    let taken = Array(due.prefix { $0 != next })
    if taken.isEmpty {
      bookmark.current = next
    } else {
      try lockToObserve(taken)
      let stored = try StoredEvidence.load(taken, on: connection)
      let rows = try StoredSighting.take(
        under: stored.map { $1.life.key(of: $0) }, before: cutoff, on: connection)
      try notePruned(rows, lives: stored.mapValues(\.life))
      job.info.removed += rows.count
    }
    bookmark.after = passed.last ?? bookmark.after
    job.info.beaconsDone += passed.count
    try job.setBookmark(bookmark)
  }

  /// Counts those that it prunes. `position` is nil again after the last.
  func pruneWindow(
    of id: BeaconID, before cutoff: Date, after position: inout SightingWindow.Position?
  ) throws -> Int {
    let life = try StoredEvidence.life(of: id, on: connection)
    let window = try SightingWindow(
      where: StoredSighting.stored(under: life.key(of: id), before: cutoff), after: position,
      on: connection)
    let rows = try window.take()
    try notePruned(rows, lives: [id: life])
    position = window.end
    return rows.count
  }

  private func notePruned(_ rows: [StoredSighting], lives: [BeaconID: Life]) throws {
    guard !rows.isEmpty else { return }
    let newest = Dictionary(rows.map { ($0.sighting.beacon, $0.statedTime) }, uniquingKeysWith: max)
    try StoredEvidence.notePruned(through: newest.map { ($0, min($1, Date())) }, on: connection)

    let telling = rows.filter {
      $0.reported != Reported() && lives[$0.sighting.beacon]?.includes($0) == true
    }
    guard !telling.isEmpty else { return }
    let byBeacon = Dictionary(grouping: telling, by: \.sighting.beacon)
    var changed: [Contribution] = []
    for (id, contributions) in try Contribution.all(to: Array(byBeacon.keys), on: connection) {
      let byKey = Dictionary(grouping: byBeacon[id] ?? [], by: \.keyID)
      for var contribution in contributions {
        guard let theirs = byKey[contribution.keyID] else { continue }
        for row in theirs { contribution.reported.merge(row.reported) }
        changed.append(contribution)
      }
    }
    try Contribution.replace(changed, on: connection)
  }
}
