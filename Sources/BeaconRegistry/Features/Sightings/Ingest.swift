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

/// The transaction that turns sightings into positions. Their beacons must be locked.
struct Ingest {
  private let ledger: Ledger
  private let stored: [BeaconID: StoredEvidence]
  private var receipts: [Receipt] = []
  private var counted: [StoredEvidence] = []
  private var contributions: [Contribution] = []
  private var indoors: [StoredSighting] = []
  private var tags: [(id: BeaconID, rows: [StoredSighting])] = []

  /// - Parameter isHasty: Takes for new the sightings that are later than their beacons' evidence.
  static func store(
    _ submissions: [Submission], beside stored: [BeaconID: StoredEvidence], isHasty: Bool,
    in ledger: Ledger
  ) throws -> [Receipt] {
    var gateways = try Roster(
      of: Set(submissions.flatMap { $0.sightings.compactMap(\.row.sighting.gateway) }),
      on: ledger.connection)
    let placed = try submissions.map {
      try $0.withoutStrangers(in: ledger).placed(by: ledger, and: gateways)
    }
    var ingest = Ingest(ledger: ledger, stored: stored)
    let new = try ingest.insert(placed, isHasty: isHasty)
    gateways.hear(new)
    var rest = new[...]
    while let id = rest.first?.sighting.beacon {
      let rows = Array(rest.prefix { $0.sighting.beacon == id })
      try ingest.observe(rows, of: id)
      rest = rest.dropFirst(rows.count)
    }
    try ingest.saveWhatFollows()
    try gateways.save(in: ledger)
    let updateSeq = try ledger.save().state.updateSeq
    try ledger.requireUnrevoked(placed.map(\.keyID))

    for index in ingest.receipts.indices {
      ingest.receipts[index].updateSeq = updateSeq
      ingest.receipts[index].rejected.sort { $0.index < $1.index }
    }
    return ingest.receipts
  }

  private init(ledger: Ledger, stored: [BeaconID: StoredEvidence]) {
    (self.ledger, self.stored) = (ledger, stored)
    counted.reserveCapacity(stored.count)
  }

  /// Fills in the receipts, and returns the sightings that are new, in the order of their beacons.
  private mutating func insert(_ submissions: [Submission], isHasty: Bool) throws
    -> [StoredSighting]
  {
    receipts = submissions.map { Receipt(rejected: $0.rejected, updateSeq: 0) }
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
    var uncounted = try StoredSighting.insert(rows, seemNew: seemNew, on: ledger.connection)

    let areNew = rows.map { uncounted.remove($0.digest) != nil }
    for (isNew, (_, sender, _, _)) in zip(areNew, taken) {
      if isNew { receipts[sender].accepted += 1 } else { receipts[sender].duplicates += 1 }
    }
    return areNew.contains(false) ? zip(rows, areNew).filter(\.1).map(\.0) : rows
  }

  private mutating func observe(_ rows: [StoredSighting], of id: BeaconID) throws {
    var kept = stored[id] ?? StoredEvidence(id: id)
    defer { counted.append(kept) }
    contributions += kept.count(rows)
    guard try !ledger.isTag(id) else {
      tags.append((id, rows))
      return ledger.observe(id) { $0.add(rows, estimate: nil) }
    }
    var readings = rows.map(\.reading)
    for period in kept.evidence.periodsToReread(adding: readings) {
      readings += try StoredSighting.all(of: id, in: period, on: ledger.connection).map(\.reading)
    }
    kept.evidence.add(readings)
    ledger.observe(id) {
      $0.add(rows, estimate: kept.evidence.estimate)
      $0.roaming.add(rows)
    }
    indoors += rows.lazy.filter(\.isIndoors)
  }

  private func saveWhatFollows() throws {
    try StoredEvidence.saveCounted(counted, on: ledger.connection)
    try Contribution.add(contributions, on: ledger.connection)
    try ledger.learn(from: indoors)
    try ledger.follow(tags)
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
