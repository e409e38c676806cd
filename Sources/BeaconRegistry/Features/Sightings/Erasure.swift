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
    var erased = 0
    for id in ids {
      let all = try Contribution.all(to: id, on: connection)
      guard let theirs = all.first(where: { $0.keyID == keyID }) else { continue }
      try theirs.delete(on: connection)
      try StoredSighting.delete(of: id, sentBy: keyID, on: connection)
      erased += theirs.sightings

      var document = self[DocumentID(id)]
      document.observation.sightings -= theirs.sightings
      if document.observation.sightings == 0, !document.isAuthored, !document.hasPhoto {
        document.revise(to: nil, authored: false)
      } else {
        // The old evidence is all that remains of where other keys' pruned sightings were.
        var evidence = stored[id]?.evidence ?? Evidence()
        evidence.forget(contributor: keyID)
        let others = all.filter { $0.keyID != keyID }
        try observeAgain(&document.observation, of: id, from: evidence, and: others)
      }
      record(document)
    }
    try save()
    return erased
  }

  private func observeAgain(
    _ observation: inout Observation, of id: BeaconID, from old: Evidence,
    and contributions: [Contribution]
  ) throws {
    var evidence = old
    (observation.name, observation.battery, observation.batterySeen) = (nil, nil, nil)
    var readings: [Reading] = []
    try StoredSighting.forEach(of: id, on: connection) { sighting in
      observation.noteNameAndBattery(of: sighting)
      readings.append(sighting.reading)
      if readings.count == 1_000 { evidence.add(exchange(&readings, with: [])) }
    }
    evidence.add(readings)
    try StoredEvidence.save([(id, evidence)], on: connection)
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

    // The lock keeps a repeat from slipping in between the deletion and the note of it.
    try lockToObserve(due)
    try StoredEvidence.notePruned(
      through: StoredSighting.newest(of: due, before: cutoff, on: connection), on: connection)
    return (candidates.last, try StoredSighting.delete(of: due, before: cutoff, on: connection))
  }
}
