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
    var submission = Submission(keyID: key.id, isKnownOnly: key.isKnownOnly)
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

  /// A page of raw sightings, newest first, and the cursor for the next.
  package func sightings(_ query: SightingsQuery) async throws -> (
    sightings: [Sighting], next: SightingsQuery.Cursor?
  ) {
    let limit = query.limit ?? Limits.defaultPageRows
    let rows = try await pool.withConnection {
      try StoredSighting.page(of: query.beacon, after: query.after, limit: limit + 1, on: $0)
    }
    let last = rows.count > limit ? rows[limit - 1] : nil
    return (
      rows.prefix(limit).map(\.sighting),
      last.map {
        SightingsQuery.Cursor(milliseconds: $0.statedTime.milliseconds, digest: $0.digest)
      }
    )
  }
}

/// The sightings of one request.
struct Submission: Sendable {
  let keyID: Int32
  var isKnownOnly = false
  var sightings: [(index: Int, row: StoredSighting)] = []
  var rejected: [Receipt.Rejection] = []

  /// With metres and gateways turned into degrees, and without those that name an unknown venue.
  fileprivate func placed(by ledger: Ledger, and gateways: Roster) throws -> Submission {
    guard
      sightings.lazy.map(\.row.sighting).contains(where: {
        $0.venue != nil || $0.point != nil || $0.gateway != nil
      })
    else { return self }
    let venues = try ledger.venues
    var placed = Submission(keyID: keyID, rejected: rejected)
    for (index, var row) in sightings {
      do {
        try row.place(in: venues)
        if let id = row.sighting.gateway { row.place(by: gateways[id]) }
        placed.sightings.append((index, row))
      } catch {
        placed.rejected.append(Receipt.Rejection(index: index, reason: error.reason))
      }
    }
    return placed
  }
}

/// The transaction that turns sightings into positions.
enum Ingest {
  /// Their beacons must be locked.
  static func store(_ submissions: [Submission], in ledger: Ledger) throws -> [Receipt] {
    let connection = ledger.connection
    var gateways = try Roster(
      of: Set(submissions.flatMap { $0.sightings.compactMap(\.row.sighting.gateway) }),
      on: connection)
    let submissions = try submissions.map {
      try $0.withoutStrangers(in: ledger).placed(by: ledger, and: gateways)
    }
    let offered = submissions.flatMap { $0.sightings.lazy.map { $0.row } }
    let byBeacon = Dictionary(grouping: offered) { $0.sighting.beacon }.sorted { $0.key < $1.key }
    let stored = try StoredEvidence.load(byBeacon.map(\.key), on: connection)
    func refusal(_ row: StoredSighting) -> String? { stored[row.sighting.beacon]?.refusal(of: row) }

    let inserted = try StoredSighting.insert(
      byBeacon.flatMap { id, rows in
        let evidence = stored[id]
        return rows.filter { evidence?.refusal(of: $0) == nil }.map {
          $0.stored(in: evidence?.life)
        }
      }, on: connection)

    var uncounted = inserted
    var changedEvidence: [(id: BeaconID, evidence: Evidence)] = []
    var contributions: [Contribution] = []
    var indoors: [StoredSighting] = []
    var tags: [(id: BeaconID, rows: [StoredSighting])] = []
    for (id, rows) in byBeacon {
      let new = rows.filter { uncounted.remove($0.digest) != nil }
      guard !new.isEmpty else { continue }
      contributions += Contribution.summing(new, of: id)
      gateways.hear(new)
      if try ledger.isTag(id) {
        tags.append((id, new))
        // It has no evidence, but that row is also where pruning is noted.
        if stored[id] == nil { changedEvidence.append((id, Evidence())) }
        ledger.observe(id) { $0.add(new, estimate: nil) }
        continue
      }
      var evidence = stored[id]?.evidence ?? Evidence()
      var readings = new.map(\.reading)
      for period in evidence.periodsToReread(adding: readings) {
        readings += try StoredSighting.all(of: id, in: period, on: connection).map(\.reading)
      }
      evidence.add(readings)
      if evidence != stored[id]?.evidence { changedEvidence.append((id, evidence)) }
      ledger.observe(id) {
        $0.add(new, estimate: evidence.estimate)
        $0.roaming.add(new)
      }
      indoors += new.lazy.filter(\.isIndoors)
    }
    try StoredEvidence.save(changedEvidence, on: connection)
    try Contribution.add(contributions, on: connection)
    try ledger.learn(from: indoors)
    try ledger.follow(tags)
    try gateways.save(in: ledger)
    let updateSeq = try ledger.save().state.updateSeq
    try ledger.requireUnrevoked(submissions.map(\.keyID))

    uncounted = inserted
    return submissions.map { submission in
      var receipt = Receipt(rejected: submission.rejected, updateSeq: updateSeq)
      for (index, row) in submission.sightings {
        if let reason = refusal(row) {
          receipt.rejected.append(Receipt.Rejection(index: index, reason: reason))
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
}

extension Observation {
  fileprivate mutating func add(_ rows: [StoredSighting], estimate: Estimate?) {
    // An imported estimate stands until a sighting places the beacon.
    if let estimate { adopt(estimate) }
    sightings += rows.count
    for row in rows {
      firstSeen = min(firstSeen ?? row.time, row.time)
      lastSeen = max(lastSeen ?? row.time, row.time)
      reported.merge(row.reported)
    }
  }

  mutating func adopt(_ estimate: Estimate?) {
    (longitude, latitude, accuracy) = (estimate?.longitude, estimate?.latitude, estimate?.accuracy)
    (isMoved, isShared) = (estimate?.isMoved == true, estimate?.isShared == true)
    isConfirmed = estimate?.isConfirmed ?? true
  }
}
