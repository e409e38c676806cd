package import BeaconContract
package import Foundation
import Positioning
import Postgres

extension Registry {
  /// A page of stays, oldest first, and whether there are more.
  package func track(_ query: TrackQuery) async throws -> (stays: [Stay], hasMore: Bool) {
    let limit = query.limit ?? Limits.pageRows / 10
    let rows = try await pool.withConnection {
      try StoredStay.page(query, limit: limit + 1, on: $0)
    }
    let stays = try rows.prefix(limit).map { row in
      var stay = row.stay
      stay.coordinate = try Coordinate(
        longitude: (stay.coordinate.longitude * 1e7).rounded() / 1e7,
        latitude: (stay.coordinate.latitude * 1e7).rounded() / 1e7)
      return stay
    }
    return (stays, rows.count > limit)
  }

  package func eraseTrack(_ erasure: TrackErasure) async throws -> ErasedTrack {
    let id = erasure.beacon
    guard try await document(DocumentID(id)).body != nil else { throw APIError.unknown(id) }
    let job = try await writer.write { ledger in
      var job = StoredJob(.eraseTrack)
      (job.info.beacon, job.info.to) = (id, erasure.before)
      return try job.begin(on: ledger.connection)
    }
    let done = try await finish(job: job)
    return ErasedTrack(stays: done.stays, sightings: done.removed)
  }

  /// Erases all tracks from before `cutoff`, and counts the stays. Last positions remain.
  package func pruneTracks(before cutoff: Date) async throws -> Int {
    let job = try await writer.write { ledger in
      var job = StoredJob(.pruneTracks)
      job.info.to = cutoff
      return try job.begin(on: ledger.connection)
    }
    return try await finish(job: job, isPruning: true).stays
  }
}

extension Ledger {
  /// Of the job's one beacon, or of all. The raw sightings go too, since they show the same.
  func eraseSomeTracks(for job: inout StoredJob) throws {
    var bookmark = try job.bookmark(as: JobBookmark.self) ?? JobBookmark()
    // No sighting claims to be more than a day ahead.
    let cutoff = min(job.info.to ?? .distantFuture, Date() + 2 * 86_400)
    var waiting =
      try (job.info.beacon ?? bookmark.current).map { [$0] }
      ?? StoredStay.beacons(after: bookmark.after, before: cutoff, on: connection)
    guard !waiting.isEmpty else { return job.finish() }
    try lockToObserve(waiting)
    let clock = StepClock()
    while let id = waiting.first {
      if let end = try endOfTrack(of: id, before: cutoff) {
        job.info.removed += try pruneWindow(of: id, before: end, after: &bookmark.position)
      } else {
        bookmark.position = nil
      }
      bookmark.current = bookmark.position == nil ? nil : id
      if bookmark.current == nil {
        job.info.stays += try StoredStay.delete(of: id, before: cutoff, on: connection)
        job.info.beaconsDone += 1
        bookmark.after = waiting.removeFirst()
      }
      guard clock.hasTime else { break }
    }
    guard let id = job.info.beacon, waiting.isEmpty else { return try job.setBookmark(bookmark) }

    let isAllGone = try StoredStay.last(of: [id], on: connection).isEmpty
    if try isTag(id), isAllGone, job.info.stays > 0 || job.info.to == nil {
      try TagFollower.delete([id], on: connection)
      observe(id) { $0.forgetPosition() }
      try save()
    }
    job.finish()
  }

  /// What was heard after it came to rest is no part of a track.
  private func endOfTrack(of id: BeaconID, before cutoff: Date) throws -> Date? {
    if try isTag(id) { return cutoff }
    return try StoredStay.last(of: [id], on: connection).first.map {
      min(cutoff, $0.stay.end + 0.001)
    }
  }

  /// Moves gateways, stays, and those of the venue's locked beacons that are tags.
  func carryTags(among beacons: [BeaconState], by realignment: Realignment) throws {
    let gateways = try carryGateways(realignment)
    var stays = try StoredStay.all(
      in: realignment.venue.id, on: realignment.floor, orBy: gateways, on: connection)
    for index in stays.indices {
      stays[index].stay.coordinate = try realignment.move(stays[index].stay.coordinate)
    }
    try StoredStay.save(stays, on: connection)

    let tags = beacons.filter(\.record.isMobile)
    let last = try StoredStay.last(of: tags.map(\.id), on: connection)
    let byMovedGateways = Set(
      last.filter { $0.stay.gateway.map(gateways.contains) == true }.map(\.beacon))
    for tag in tags where realignment.floor != nil || byMovedGateways.contains(tag.id) {
      guard let place = try tag.observation.estimate.map(realignment.move) else { continue }
      observe(tag.id) { ($0.longitude, $0.latitude) = (place.longitude, place.latitude) }
    }
    // They remember where their listeners were.
    try TagFollower.delete(tags.map(\.id), on: connection)
  }

  /// For a venue that is being deleted. Gateways, tags and stays no longer name it.
  func releaseTags(of venue: String) throws {
    try releaseGateways(of: venue)
    try StoredStay.forget(venue: venue, on: connection)
    let tags = try lockBeacons(in: venue).filter(\.record.isMobile)
    try TagFollower.delete(tags.map(\.id), on: connection)
  }
}
