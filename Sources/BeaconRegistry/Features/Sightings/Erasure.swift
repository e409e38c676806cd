import BeaconContract
package import Foundation
import Positioning

extension Registry {
  /// Removes a revoked key's sightings and all that followed from them, and counts them.
  ///
  /// Each transaction leaves its beacons whole, so an interrupted erasure can be asked for again.
  func eraseSightings(ofKey keyID: Int32) async throws -> Int {
    var erased = 0
    while let count = try await writer.write(
      timeout: .seconds(120), { try $0.eraseSomeBeacons(ofKey: keyID) })
    {
      erased += count
    }
    return erased
  }

  /// Deletes raw sightings from before `cutoff`, and counts them. Positions and counts remain.
  package func pruneSightings(before cutoff: Date) async throws -> Int {
    var pruned = 0
    var after: BeaconID?
    repeat {
      let (last, count) = try await writer.write(timeout: .seconds(120)) { [after] in
        try $0.pruneSomeBeacons(after: after, before: cutoff)
      }
      after = last
      pruned += count
    } while after != nil && !Task.isCancelled
    return pruned
  }
}

extension Ledger {
  /// Nil when nothing is left.
  fileprivate func eraseSomeBeacons(ofKey keyID: Int32) throws -> Int? {
    let ids = try Contribution.beacons(heardBy: keyID, limit: 50, on: connection)
    guard !ids.isEmpty else { return nil }
    try lock(ids.map(DocumentID.init))
    let stored = try StoredEvidence.load(ids, on: connection)
    let contributions = try Contribution.all(to: ids, on: connection)
    var erased = 0
    for id in ids {
      guard let theirs = contributions[id]?.first(where: { $0.keyID == keyID }) else { continue }
      var document = self[DocumentID(id)]
      try remove(theirs, from: &document.observation)
      erased += theirs.sightings
      self.erased.insert(document.id)
      if document.observation.sightings == 0, !document.isAuthored, !document.hasPhoto {
        document.revise(to: nil, authored: false)
      } else {
        // The old evidence is all that remains of where other keys' pruned sightings were.
        var evidence = stored[id]?.evidence ?? Evidence()
        evidence.forget(contributor: keyID)
        let others = contributions[id, default: []].filter { $0.keyID != keyID }
        try observeAgain(&document.observation, of: id, from: evidence, and: others)
      }
      record(document)
      try eraseStays(of: id, madeBy: keyID)
    }
    try unlearn(ids, by: keyID)
    try save()
    return erased
  }

  private func remove(_ contribution: Contribution, from observation: inout Observation) throws {
    try contribution.delete(on: connection)
    var pruned = contribution.sightings
    try StoredSighting.delete(of: contribution.beacon, sentBy: contribution.keyID, on: connection) {
      observation.reported.forget($0.reported)
      pruned -= 1
    }
    // Any of it may have come from those that can no longer be read.
    if pruned > 0 { observation.reported = Reported() }
    observation.sightings -= contribution.sightings
  }

  private func observeAgain(
    _ observation: inout Observation, of id: BeaconID, from old: Evidence,
    and contributions: [Contribution]
  ) throws {
    for contribution in contributions { observation.reported.merge(contribution.reported) }
    let evidence = try StoredEvidence.rebuild(of: id, from: old, on: connection) {
      observation.reported.merge($0.reported)
    }
    observation.adopt(evidence.estimate)
    observation.firstSeen = contributions.map(\.firstSeen).min()
    observation.lastSeen = contributions.map(\.lastSeen).max()
  }

  fileprivate func pruneSomeBeacons(after: BeaconID?, before cutoff: Date) throws -> (
    last: BeaconID?, count: Int
  ) {
    let candidates = try StoredEvidence.beacons(after: after, limit: 200, on: connection)
    let due = try StoredSighting.newest(of: candidates, before: cutoff, on: connection).map(\.id)
    guard !due.isEmpty else { return (candidates.last, 0) }

    try lockToObserve(due)
    return (candidates.last, try pruneSightings(of: due, before: cutoff))
  }

  /// They must be locked, or a repeat could slip in between the deletion and the note of it.
  func pruneSightings(of due: [BeaconID], before cutoff: Date) throws -> Int {
    let newest = try StoredSighting.newest(of: due, before: cutoff, on: connection)
    try StoredEvidence.notePruned(
      through: newest.map { ($0.id, min($0.time, Date())) }, on: connection)
    var contributions = try Contribution.all(to: due, on: connection)
    try StoredSighting.forEachReport(of: due, before: cutoff, on: connection) { row in
      let id = row.sighting.beacon
      guard let index = contributions[id]?.firstIndex(where: { $0.keyID == row.keyID }) else {
        return
      }
      contributions[id]?[index].reported.merge(row.reported)
    }
    try Contribution.replace(
      contributions.values.joined().filter { $0.reported != Reported() }, on: connection)
    return try StoredSighting.delete(of: due, before: cutoff, on: connection)
  }
}
