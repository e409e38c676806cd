package import BeaconContract
import Foundation
import Postgres

extension Registry {
  /// Begins to remove sightings and all that followed from them, and returns the job's id.
  package func beginErasing(_ erasure: SightingErasure) async throws -> Int {
    if let id = erasure.beacon, try await document(DocumentID(id)).body == nil {
      throw APIError.unknown(id)
    }
    return try await writer.write { try $0.beginErasing(erasure) }
  }
}

private struct Bookmark: Codable {
  /// The last beacon that is done.
  var after: BeaconID?
  var current: BeaconErasure?
}

extension Ledger {
  private static let beaconsPerStep = 10

  func beginErasing(_ erasure: SightingErasure) throws -> Int {
    var job = StoredJob(.erase)
    (job.info.keyID, job.info.beacon) = (erasure.keyID, erasure.beacon)
    (job.info.from, job.info.to) = (erasure.from, erasure.to)
    var isStillSending = true
    if let id = job.selection.keyID, id != Key.configured.id {
      guard let isRevoked = try Key.isRevoked(id, on: connection) else {
        throw APIError.notFound("There is no key \(id).")
      }
      isStillSending = !isRevoked
    }
    // What is sent from now on should stay, however long the job takes.
    if isStillSending, erasure.to == nil {
      job.info.to = Date(milliseconds: (Date() + StoredSighting.clockSlack).milliseconds + 1)
    }
    return try job.begin(on: connection)
  }

  func eraseSome(for job: inout StoredJob) throws {
    var bookmark = try job.bookmark(as: Bookmark.self) ?? Bookmark()
    let selection = job.selection
    if job.info.beacons == nil {
      job.info.beacons = try Contribution.countBeacons(selection, job.info.beacon, on: connection)
    }
    let ids =
      try bookmark.current.map { [$0.id] }
      ?? Contribution.beacons(
        selection, job.info.beacon, after: bookmark.after, limit: Self.beaconsPerStep,
        on: connection)
    guard !ids.isEmpty else {
      if let id = selection.keyID, try Key.isRevoked(id, on: connection) == true {
        try Key.deleteUnlessItHasSightings(id, on: connection)
      }
      return job.finish()
    }

    if let begun = bookmark.current, begun.phase == .rereading {
      // The first search to pass the erased rows is slow, so it is made before the beacon is locked.
      _ = try SightingWindow(
        where: begun.life.rows(of: begun.id), after: begun.position, on: connection)
    }
    try lock(ids.map(DocumentID.init))
    var step = ErasureStep(selection: selection, ledger: self)
    let clock = StepClock()
    var waiting = ids[...]
    while let id = waiting.first {
      let begun = bookmark.current
      bookmark.current = try step.advance(begun, of: id)
      if bookmark.current == nil {
        bookmark.after = waiting.removeFirst()
        job.info.beaconsDone += 1
      }
      let hasRemovedMany = begun?.phase == .removing && bookmark.current?.phase == .rereading
      guard clock.hasTime, !hasRemovedMany else { break }
    }
    job.info.removed += step.removed
    job.info.reread += step.reread
    job.unfinishedBeacon = bookmark.current?.id
    try job.setBookmark(bookmark)
    try unlearn(step.lessons)
    try save()
  }
}

extension StoredJob {
  fileprivate var selection: SightingSelection {
    SightingSelection(keyID: info.keyID.map(Int32.init(clamping:)), from: info.from, to: info.to)
  }
}
