import BeaconContract
import Foundation
import Positioning
import Postgres

extension Registry {
  /// Removes a revoked key's sightings and all that followed from them, and counts them.
  ///
  /// Each transaction leaves its beacons whole, so an interrupted erasure can be asked for again.
  func eraseSightings(ofKey keyID: Int32) async throws -> Int {
    var erased = 0
    while let count = try await pool.write(
      timeout: .seconds(120), { try Erasure(keyID: keyID, connection: $0).eraseSomeBeacons() })
    {
      erased += count
      follower.wakeFeeds()
    }
    return erased
  }
}

private struct Erasure {
  let keyID: Int32
  let connection: Connection

  /// Nil when nothing is left.
  func eraseSomeBeacons() throws -> Int? {
    let ids = try connection.query(
      "select beacon from contributions where key_id = \(keyID) limit 50"
    )
    .map { try BeaconID(column: $0.get(0)) }
    guard !ids.isEmpty else { return nil }
    var ledger = try Ledger(locking: ids.map(DocumentID.init), on: connection)
    let stored = try StoredEvidence.load(ids, on: connection)
    var erased = 0
    for id in ids {
      let mine: SQL = "beacon = \(id.column) and key_id = \(keyID)"
      let removed = try connection.query(
        "delete from contributions where \(mine) returning sightings")
      guard let count: Int = try removed.first?.get(0) else { continue }
      try connection.query("delete from sightings where \(mine)")
      erased += count

      var document = ledger[DocumentID(id)]
      document.observed.sightings -= count
      if document.observed.sightings == 0, !document.isAuthored, !document.hasPhoto {
        document.revise(to: nil, authored: false)
      } else {
        try observeAgain(&document, id, from: stored[id]?.evidence ?? Evidence())
      }
      ledger.record(document)
    }
    _ = try ledger.save()
    return erased
  }

  /// Starts from the old evidence, which is all that remains of other keys' pruned sightings.
  private func observeAgain(_ document: inout Document, _ id: BeaconID, from old: Evidence) throws {
    var evidence = old
    evidence.forget(contributor: keyID)
    (document.heardName, document.observed.battery, document.batterySeen) = (nil, nil, nil)
    var readings: [Reading] = []
    try connection.forEachRow(
      "select \(StoredSighting.columns) from sightings where beacon = \(id.column) order by observed_at"
    ) { row in
      let sighting = try StoredSighting(row)
      document.noteNameAndBattery(of: sighting)
      readings.append(sighting.reading)
      if readings.count == 1_000 {
        evidence.add(readings)
        readings.removeAll(keepingCapacity: true)
      }
    }
    evidence.add(readings)
    try StoredEvidence.save([(id, evidence)], on: connection)
    try document.adopt(evidence.estimate)
    (document.observed.firstSeen, document.observed.lastSeen) = try connection.query(
      "select min(first_seen), max(last_seen) from contributions where beacon = \(id.column)")[0]
      .decode((Date?, Date?).self)
  }
}
