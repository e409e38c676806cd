package import BeaconContract
import Foundation
import Postgres

extension Registry {
  /// Forgets all that was observed of a beacon, and refuses sightings from before now.
  package func resetObservations(of id: BeaconID) async throws -> Beacon {
    try await writer.write { ledger in
      try ledger.lock([DocumentID(id)])
      try ledger.startAfresh(id)
      try ledger.save()
      guard let beacon = try ledger.beacon(id) else { throw APIError.unknown(id) }
      return beacon.row
    }
  }
}

/// Dropping all of a beacon's sightings. Reads stop seeing them at once, and a job removes them.
extension Ledger {
  /// Up to this many go in the transaction that deletes their beacons.
  private static let mostDeletedAtOnce = 2 * SightingWindow.size

  /// Takes the beacons that `save` deletes, with how many sightings each had.
  func discard(_ deleted: [(id: BeaconID, sightings: Int)]) throws {
    guard !deleted.isEmpty else { return }
    let counts = Dictionary(deleted.map { ($0.id, $0.sightings) }, uniquingKeysWith: max)
    let ids = counts.keys.sorted()
    var allowance = Self.mostDeletedAtOnce
    var lasting: [(id: BeaconID, life: Life)] = []
    for (id, life, isBeingErased) in try StoredEvidence.lives(of: ids, on: connection) {
      // An erasure tells by the life that its beacon has gone.
      if life == Life(), !isBeingErased, counts[id] ?? 0 <= allowance {
        allowance -= counts[id] ?? 0
      } else {
        lasting.append((id, life))
      }
    }
    try Document.purge(
      ids, exceptSightingsOf: Set(lasting.map(\.id)), on: connection)
    guard !lasting.isEmpty else { return }
    try StoredEvidence.begin(
      lasting.map { ($0.id, Life(number: $0.life.number &+ 1)) }, on: connection)
    try Leftover.leave(
      lasting.map { Leftover(key: $0.life.key(of: $0.id), afreshAt: nil) },
      of: lasting.count == 1 ? lasting[0].id : nil, on: connection)
  }

  fileprivate func startAfresh(_ id: BeaconID) throws {
    var document = self[DocumentID(id)]
    guard document.body != nil else { throw APIError.unknown(id) }
    // A sender's clock may be a little ahead.
    let now = Date()
    let newest = min(document.observation.lastSeen ?? now, now + StoredSighting.clockSlack)
    var life = try StoredEvidence.life(of: id, on: connection)
    life.afreshAt = Date(milliseconds: max(now, newest, life.afreshAt ?? now).milliseconds)
    try StoredEvidence.begin([(id, life)], on: connection)
    try Document.forgetObservations(of: [id], on: connection)
    try Leftover.leave(
      [Leftover(key: life.key(of: id), afreshAt: life.afreshAt)], of: id, on: connection)

    document.observation = Observation()
    erased.insert(document.id)
    record(document, isNews: true)
    try unlearn([id])
  }

  /// It locks no beacon, since nothing else reads these rows.
  func removeSomeLeftovers(for job: inout StoredJob) throws {
    var position = try job.bookmark(as: JobBookmark.self)?.position
    let clock = StepClock()
    repeat {
      guard let leftover = try Leftover.first(of: job.info.id, on: connection) else {
        return job.finish()
      }
      let rows = StoredSighting.stored(
        under: leftover.key, before: leftover.afreshAt.map { $0 + SightingWindow.longestLead })
      let window = try SightingWindow(where: rows, after: position, on: connection)
      job.info.removed += try leftover.afreshAt.map(window.delete(through:)) ?? window.delete()
      position = window.end
      if position == nil {
        try leftover.delete(from: job.info.id, on: connection)
        job.info.beaconsDone += 1
      }
    } while clock.hasTime
    try job.setBookmark(JobBookmark(position: position))
  }
}
