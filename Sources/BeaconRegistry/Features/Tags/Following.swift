import BeaconContract
import Foundation
import Positioning

/// A tag while one transaction follows it.
private struct FollowedTag {
  /// Unheard for longer, it may have been anywhere.
  private static let longestGap: TimeInterval = 3_600
  /// Where only phones hear it, a stay is this wide at least.
  private static let spotMeters = 25.0

  let id: BeaconID
  var follower = TagFollower()
  /// The one that was current, and each that has begun since.
  var stays: [StoredStay]

  mutating func hear(_ rows: [StoredSighting], in venues: Venues) throws {
    // A gateway whose clock is a little ahead would make all the others late.
    let now = Date().milliseconds
    // A follower that has started afresh does not know what is late.
    let earliest = follower.fix == nil ? stays.last?.stay.end : nil
    let seconds = Dictionary(grouping: rows.filter { $0.time >= earliest ?? .distantPast }) {
      min($0.time.milliseconds, now) / 1_000
    }
    for (_, rows) in seconds.sorted(by: { $0.key < $1.key }) {
      let before = follower
      follower.add(rows.map { $0.tagReading(noLaterThan: now) }, zones: venues.zone(of:_:on:))
      guard follower != before, let fix = follower.fix else { continue }
      try note(fix, from: rows.filter(\.sighting.hasPosition).map(\.keyID))
    }
  }

  private mutating func note(_ fix: TagFix, from keyIDs: [Int32]) throws {
    var new = Stay(
      at: Date(milliseconds: fix.milliseconds),
      coordinate: try Coordinate(longitude: fix.longitude, latitude: fix.latitude))
    (new.venue, new.floor) = (fix.storey.venue, fix.storey.floor)
    (new.zone, new.gateway) = (fix.zone, fix.gateway)
    var current = StoredStay(beacon: id, stay: new, fixes: 1, keyIDs: Set(keyIDs))
    if let last = stays.last, Self.continues(last.stay, with: new, accuracy: fix.accuracy) {
      current.fixes += last.fixes
      current.stay.start = last.stay.start
      current.stay.coordinate = try last.stay.coordinate.moved(
        towards: new.coordinate, by: 1 / Double(current.fixes))
    }
    if let last = stays.last, last.stay.start.milliseconds == current.stay.start.milliseconds {
      current.keyIDs.formUnion(last.keyIDs)
      stays.removeLast()
    }
    stays.append(current)
  }

  private static func continues(_ old: Stay, with new: Stay, accuracy: Double) -> Bool {
    guard new.start <= old.end + longestGap,
      (old.venue, old.floor, old.zone) == (new.venue, new.floor, new.zone)
    else { return false }
    if new.zone != nil { return true }
    if let gateway = new.gateway, old.gateway != nil { return gateway == old.gateway }
    return old.coordinate.meters(to: new.coordinate) <= max(spotMeters, 2 * accuracy)
  }
}

/// How far a tag has been followed anew, where that takes several transactions.
struct Retrace: Codable {
  /// Its stays from this time on are yet to be made.
  var start: Date?
  fileprivate var position: SightingWindow.Position?
  fileprivate var follower: Data?

  init() {}
}

/// Where tags are. Their documents must be locked.
extension Ledger {
  /// Enough to know where a tag is now, and few enough to read within an edit.
  private static let retracedSightings = 2_000

  func isTag(_ id: BeaconID) throws -> Bool { try ownersRecord(id)?.isMobile == true }

  /// Takes tags' sightings that were not stored before.
  func follow(_ heard: [(id: BeaconID, rows: [StoredSighting])]) throws {
    guard !heard.isEmpty else { return }
    let ids = heard.map(\.id)
    let followers = try TagFollower.load(ids, on: connection)
    let current = Dictionary(grouping: try StoredStay.last(of: ids, on: connection), by: \.beacon)
    try save(
      heard.compactMap { id, rows in
        let old = followers[id] ?? TagFollower()
        var tag = FollowedTag(id: id, follower: old, stays: current[id] ?? [])
        try tag.hear(rows, in: venues)
        guard tag.follower != old else { return nil }
        try announce(tag.stays, after: current[id]?.last)
        return tag
      })
  }

  private func save(_ tags: [FollowedTag]) throws {
    try TagFollower.save(tags.map { ($0.id, $0.follower) }, on: connection)
    try StoredStay.save(tags.flatMap(\.stays), on: connection)
    for tag in tags {
      let (stay, fix) = (tag.stays.last?.stay, tag.follower.fix)
      observe(tag.id) {
        $0.longitude = fix?.longitude ?? stay?.coordinate.longitude
        $0.latitude = fix?.latitude ?? stay?.coordinate.latitude
        ($0.accuracy, $0.isMoved, $0.isShared) = (fix?.accuracy, false, false)
        ($0.venue, $0.floor, $0.zone) = (stay?.venue, stay?.floor, stay?.zone)
      }
    }
  }

  /// Follows a tag anew through its newest sightings, and through all since `start`. Without any,
  /// it is at its last stay.
  func retrace(_ id: BeaconID, since start: Date? = nil) throws {
    let start = try StoredSighting.firstTime(
      of: id, amongNewest: Self.retracedSightings, orSince: start, on: connection)
    if let start { try StoredStay.delete(of: id, since: start, on: connection) }
    var tag = FollowedTag(id: id, stays: try StoredStay.last(of: [id], on: connection))
    if let start {
      let venues = try venues
      var rows: [StoredSighting] = []
      try StoredSighting.forEach(of: id, since: start, on: connection) { row in
        rows.append(row)
        if rows.count == 1_000 { try tag.hear(exchange(&rows, with: []), in: venues) }
      }
      try tag.hear(rows, in: venues)
    }
    try StoredEvidence.save([(id, Evidence())], on: connection)
    observe(id) { $0.forgetPosition() }
    try save([tag])
  }

  /// Does a window's worth of `retrace`, and returns whether more is left. The tag is followed live
  /// meanwhile, and the last step takes over from that.
  func retraceSome(of id: BeaconID, in life: Life, _ progress: inout Retrace) throws -> Bool {
    let newest = try StoredSighting.firstTime(
      of: id, amongNewest: Self.retracedSightings, orSince: nil, on: connection)
    guard let start = progress.start, let newest, start < newest else {
      try retrace(id, since: progress.start)
      return false
    }
    let window = try SightingWindow(
      where: StoredSighting.stored(
        of: id, in: life, from: progress.position?.time ?? start, through: .distantFuture),
      after: progress.position, on: connection)
    let rows = try window.sightings()
    // From here on, few enough are left for one transaction.
    guard let end = window.end, end.time < newest, let first = rows.first else {
      try retrace(id, since: start)
      return false
    }
    let from = progress.position == nil ? first.statedTime : start
    let last = try StoredStay.clear(of: id, from: from, through: end.time, on: connection)
    var tag = FollowedTag(id: id, stays: last.map { [$0] } ?? [])
    if let bytes = progress.follower { tag.follower = try TagFollower(bytes: Array(bytes)) }
    try tag.hear(rows, in: venues)
    try StoredStay.save(tag.stays, on: connection)
    (progress.start, progress.position) = (end.time + 0.001, end)
    progress.follower = Data(tag.follower.bytes)
    return true
  }

  /// After an edit, does what is needed if it has made the beacon a tag, or a still beacon again.
  func noteKind(after before: Document) throws {
    let after = self[before.id]
    guard let id = after.id.beacon, after.observation != Observation(), after != before else {
      return
    }
    let (old, new) = try (before.beacon(), after.beacon())
    guard let new else { return }
    if before.observation.estimate == nil, new.isFollowed {
      // It comes with what another registry observed, whose floor has been taken for the owner's.
      try leave(id, at: new.record.venue, new.record.fields[.floor]?.text)
    } else if let old, new.record.isMobile, !old.record.isMobile {
      try unlearn([id])
      try retrace(id)
      guard self[after.id].observation.estimate == nil, new.record.coordinate == nil else { return }
      // Its sightings have been pruned.
      observe(id) {
        ($0.longitude, $0.latitude) = (old.observation.longitude, old.observation.latitude)
        $0.accuracy = old.observation.accuracy
      }
      try leave(id, at: old.venue, old.floor)
    } else if old?.record.isMobile == true, !new.record.isMobile {
      try bringToRest(id)
    }
  }

  private func leave(_ id: BeaconID, at venue: String?, _ floor: String?) throws {
    guard let place = self[DocumentID(id)].observation.estimate else { return }
    let storey = Storey(venue: venue, floor: floor)
    let zone = try venues.zone(of: place.longitude, place.latitude, on: storey)
    observe(id) { ($0.venue, $0.floor, $0.zone) = (venue, floor, zone) }
  }

  /// Only its last stay says where it stands. Its track remains.
  private func bringToRest(_ id: BeaconID) throws {
    try TagFollower.delete([id], on: connection)
    guard let stay = try StoredStay.last(of: [id], on: connection).first?.stay else { return }
    let period = stay.start.milliseconds..<stay.end.milliseconds + 1
    var evidence = Evidence()
    evidence.add(try StoredSighting.all(of: id, in: period, on: connection).map(\.reading))
    try StoredEvidence.save([(id, evidence)], on: connection)
    if let estimate = evidence.estimate { observe(id) { $0.adopt(estimate) } }
  }
}

extension Observation {
  mutating func forgetPosition() {
    adopt(nil)
    (venue, floor, zone, roaming) = (nil, nil, nil, Roaming())
  }
}

extension Venues {
  fileprivate func zone(of longitude: Double, _ latitude: Double, on storey: Storey) -> String? {
    guard let venue = storey.venue, let floor = storey.floor,
      let point = try? Coordinate(longitude: longitude, latitude: latitude)
    else { return nil }
    return zone(at: point, on: FloorPath(venue: venue, floor: floor))
  }
}

extension StoredSighting {
  fileprivate func tagReading(noLaterThan now: Int) -> TagReading {
    TagReading(
      milliseconds: min(time.milliseconds, now), gateway: sighting.gateway,
      longitude: sighting.coordinate.longitude, latitude: sighting.coordinate.latitude,
      accuracy: sighting.accuracy, storey: Storey(venue: sighting.venue, floor: sighting.floor),
      rssi: sighting.rssi)
  }
}

extension Coordinate {
  /// That share of the short way.
  fileprivate func moved(towards other: Self, by share: Double) throws -> Self {
    let east = (other.longitude - longitude).remainder(dividingBy: 360)
    return try Self(
      longitude: (longitude + share * east).remainder(dividingBy: 360),
      latitude: latitude + share * (other.latitude - latitude))
  }
}
