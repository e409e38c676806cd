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
    try await writer.write(timeout: .seconds(120)) { ledger in
      let id = erasure.beacon
      try ledger.lock([DocumentID(id)])
      guard try ledger.beacon(id) != nil else { throw APIError.unknown(id) }
      // No sighting claims to be more than a day ahead.
      let erased = try ledger.eraseTrack(
        of: id, before: min(erasure.before ?? .distantFuture, Date() + 2 * 86_400))
      let isAllGone = try StoredStay.last(of: [id], on: ledger.connection).isEmpty
      if try ledger.isTag(id), isAllGone, erased.stays > 0 || erasure.before == nil {
        try TagFollower.delete([id], on: ledger.connection)
        ledger.observe(id) { $0.forgetPosition() }
      }
      try ledger.save()
      return erased
    }
  }

  /// Erases all tracks from before `cutoff`, and counts the stays. Last positions remain.
  package func pruneTracks(before cutoff: Date) async throws -> Int {
    var pruned = 0
    var after: BeaconID?
    repeat {
      let (last, count) = try await writer.write(timeout: .seconds(120)) { [after] ledger in
        let ids = try StoredStay.beacons(after: after, before: cutoff, on: ledger.connection)
        try ledger.lockToObserve(ids)
        let erased = try ids.map { try ledger.eraseTrack(of: $0, before: cutoff).stays }
        return (ids.last, erased.reduce(0, +))
      }
      after = last
      pruned += count
    } while after != nil && !Task.isCancelled
    return pruned
  }
}

extension Ledger {
  /// The raw sightings go too, since they show the same.
  fileprivate func eraseTrack(of id: BeaconID, before cutoff: Date) throws -> ErasedTrack {
    var end: Date? = cutoff
    if try !isTag(id) {
      // What was heard after it came to rest is no part of a track.
      end = try StoredStay.last(of: [id], on: connection).first.map {
        min(cutoff, $0.stay.end + 0.001)
      }
    }
    return try ErasedTrack(
      stays: StoredStay.delete(of: id, before: cutoff, on: connection),
      sightings: end.map { try pruneSightings(of: [id], before: $0) } ?? 0)
  }

  /// For a key whose sightings of the beacon are gone. What other keys' remaining sightings show
  /// comes back.
  func eraseStays(of id: BeaconID, madeBy keyID: Int32) throws {
    guard self[DocumentID(id)].body != nil else { return }
    observe(id) { $0.roaming = Roaming() }
    let start = try StoredStay.delete(of: id, madeBy: keyID, on: connection)
    if try isTag(id) { try retrace(id, since: start) }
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
