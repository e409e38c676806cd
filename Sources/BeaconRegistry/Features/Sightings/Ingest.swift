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
    submission.sightings.reserveCapacity(items.count)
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
  ///
  /// - Parameter isHasty: Takes for new the sightings that are later than their beacons' evidence.
  static func store(
    _ submissions: [Submission], beside stored: [BeaconID: StoredEvidence], isHasty: Bool,
    in ledger: Ledger
  ) throws -> [Receipt] {
    let connection = ledger.connection
    var gateways = try Roster(
      of: Set(submissions.flatMap { $0.sightings.compactMap(\.row.sighting.gateway) }),
      on: connection)
    let submissions = try submissions.map {
      try $0.withoutStrangers(in: ledger).placed(by: ledger, and: gateways)
    }
    var receipts = submissions.map { Receipt(rejected: $0.rejected, updateSeq: 0) }
    // Sorting these rather than the rows, which are large, puts each beacon's together.
    var taken: [(beacon: BeaconID, sender: Int, offset: Int, life: Life?)] = []
    var seemNew = isHasty
    for (sender, submission) in submissions.enumerated() {
      for (offset, (index, row)) in submission.sightings.enumerated() {
        let evidence = stored[row.sighting.beacon]
        if let reason = evidence?.refusal(of: row) {
          receipts[sender].rejected.append(Receipt.Rejection(index: index, reason: reason))
        } else {
          taken.append((row.sighting.beacon, sender, offset, evidence?.life))
          seemNew = seemNew && row.seemsNew(beside: evidence?.evidence)
        }
      }
    }
    taken.sort { $0.beacon < $1.beacon }
    let rows = taken.map { submissions[$0.sender].sightings[$0.offset].row.stored(in: $0.life) }
    var uncounted = try StoredSighting.insert(rows, seemNew: seemNew, on: connection)

    var changedEvidence: [(id: BeaconID, evidence: Evidence)] = []
    var contributions: [Contribution] = []
    var indoors: [StoredSighting] = []
    var tags: [(id: BeaconID, rows: [StoredSighting])] = []
    var next = 0
    while next < taken.count {
      let id = taken[next].beacon
      var new: [StoredSighting] = []
      while next < taken.count, taken[next].beacon == id {
        if uncounted.remove(rows[next].digest) == nil {
          receipts[taken[next].sender].duplicates += 1
        } else {
          receipts[taken[next].sender].accepted += 1
          new.append(rows[next])
        }
        next += 1
      }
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

    for index in receipts.indices {
      receipts[index].updateSeq = updateSeq
      receipts[index].rejected.sort { $0.index < $1.index }
    }
    return receipts
  }
}

extension StoredSighting {
  fileprivate func seemsNew(beside evidence: Evidence?) -> Bool {
    !sighting.isUntimed && time == statedTime && evidence?.ends(before: time.milliseconds) != false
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
