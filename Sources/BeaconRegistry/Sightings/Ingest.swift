package import BeaconContract
import Foundation
import Positioning
import Postgres
import RestMapping

extension Registry {
  /// Stores the valid sightings in one transaction, and says what became of each item.
  package func report(_ items: [Result<Sighting, InvalidValue>], by key: Key) async throws
    -> Receipt
  {
    let now = Date()
    var submission = Submission(keyID: key.id)
    for (index, item) in items.enumerated() {
      do throws(InvalidValue) {
        let sighting = try item.get()
        try sighting.validate(now: now)
        submission.sightings.append(
          (index, StoredSighting(sighting, receivedAt: now, keyID: key.id)))
      } catch {
        submission.rejected.append(Receipt.Rejection(index: index, reason: error.reason))
      }
    }
    return try await sightingWrites.submit(submission)
  }
}

/// The sightings of one request.
struct Submission: Sendable {
  let keyID: Int32
  var sightings: [(index: Int, row: StoredSighting)] = []
  var rejected: [Receipt.Rejection] = []
}

/// The transaction that turns sightings into positions.
enum Ingest {
  static func store(_ submissions: [Submission], on connection: Connection) throws -> [Receipt] {
    let offered = submissions.flatMap { $0.sightings.lazy.map { $0.row } }
    let byBeacon = Dictionary(grouping: offered) { $0.sighting.beacon }.sorted { $0.key < $1.key }
    var ledger = try Ledger(locking: byBeacon.map { DocumentID($0.key) }, on: connection)
    let stored = try StoredEvidence.load(byBeacon.map(\.key), on: connection)
    let prunedThrough = stored.compactMapValues(\.prunedThrough)
    func isTooOld(_ row: StoredSighting) -> Bool {
      prunedThrough[row.sighting.beacon].map { row.time <= $0 } ?? false
    }

    let inserted = try StoredSighting.insert(
      byBeacon.flatMap { $0.value.lazy.filter { !isTooOld($0) } }, on: connection)

    var uncounted = inserted
    var changedEvidence: [(id: BeaconID, evidence: Evidence)] = []
    var contributions: [Contribution] = []
    for (id, rows) in byBeacon {
      let new = rows.filter { uncounted.remove($0.digest) != nil }
      guard !new.isEmpty else { continue }
      var evidence = stored[id]?.evidence ?? Evidence()
      evidence.add(new.map { $0.reading })
      if evidence != stored[id]?.evidence { changedEvidence.append((id, evidence)) }
      ledger.record(try ledger[DocumentID(id)].hearing(new, of: id, estimate: evidence.estimate))
      contributions += Contribution.summing(new, of: id)
    }
    try StoredEvidence.save(changedEvidence, on: connection)
    try Contribution.add(contributions, on: connection)
    let updateSeq = try ledger.save()
    try Key.requireUnrevoked(submissions.map(\.keyID), on: connection)

    uncounted = inserted
    return submissions.map { submission in
      var receipt = Receipt(rejected: submission.rejected, updateSeq: updateSeq)
      for (index, row) in submission.sightings {
        if isTooOld(row) {
          receipt.rejected.append(Receipt.Rejection(index: index, reason: tooOld))
        } else if uncounted.remove(row.digest) != nil {
          receipt.accepted += 1
        } else {
          receipt.duplicates += 1
        }
      }
      receipt.rejected.sort { $0.index < $1.index }
      return receipt
    }
  }

  private static let tooOld =
    "this beacon's sightings from that time have been pruned, so it may be counted already"
}

extension Document {
  fileprivate func hearing(_ rows: [StoredSighting], of id: BeaconID, estimate: Estimate?) throws
    -> Document
  {
    var document = self
    if body == nil { document.revise(to: DocumentBody(identifying: id), authored: false) }
    // An imported estimate stands until a sighting places the beacon.
    if let estimate { try document.adopt(estimate) }
    document.observed.sightings += rows.count
    for row in rows {
      document.observed.firstSeen = min(document.observed.firstSeen ?? row.time, row.time)
      document.observed.lastSeen = max(document.observed.lastSeen ?? row.time, row.time)
      document.noteNameAndBattery(of: row)
    }
    return document
  }
}
