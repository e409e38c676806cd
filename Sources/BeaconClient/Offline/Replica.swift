import Foundation
import SpatialIndex

/// What an offline copy holds, as of one sequence number. A copy of it costs nothing.
struct Replica: Sendable {
  /// Which beacons. With neither, all.
  struct Scope: Hashable, Codable, Sendable {
    private enum CodingKeys: String, CodingKey {
      case box = "bbox"
      case venue
    }

    var box: BoundingBox?
    var venue: String?
  }

  /// One step of a sync, and one line of the file. A page of `/v1/changes` is one.
  struct Step: Codable, Sendable {
    private enum CodingKeys: String, CodingKey {
      case epoch, reset, more, rows, removed, venue
      case updateSeq = "update_seq"
      case syncedAt = "synced_at"
      case droppedVenue = "dropped_venue"
    }

    var updateSeq: Int?
    var epoch: String?
    var reset: Bool?
    var more: Bool?
    var rows: [Beacon]?
    var removed: [BeaconID]?
    var venue: HeldVenue?
    var droppedVenue: String?
    var syncedAt: Date?
  }

  let scope: Scope
  /// Its rows were kept by a version that dropped fields which it did not know.
  var isOutdated = false
  private(set) var updateSeq = 0
  private(set) var epoch: String?
  private(set) var syncedAt: Date?
  private(set) var byID = SortedTree<PackedBeacon>()
  private(set) var venues: [String: HeldVenue] = [:]
  private var byPlace = PointTree<PackedBeacon>()
  /// How many beacons with a position each UUID has, and how many beacons each venue.
  private var fleets: [BeaconID: Int] = [:]
  private var venueCounts: [String: Int] = [:]

  init(_ scope: Scope = Scope()) {
    self.scope = scope
  }

  /// The ids of the venues that it should hold.
  var wantedVenues: Set<String> { Set(venueCounts.keys).union(scope.venue.map { [$0] } ?? []) }

  mutating func apply(_ step: Step, noting update: inout OfflineCopy.Update) {
    for id in step.removed ?? [] {
      guard let old = byID.remove(id) else { continue }
      count(old, -1)
      update.note(id, isRemoved: true)
    }
    for row in step.rows ?? [] {
      let new = PackedBeacon(row)
      let old = byID.update(new)
      if let old { count(old, -1) }
      count(new, 1)
      if old?.saysTheSame(as: new) != true { update.note(new.id, isRemoved: false) }
    }
    if let id = step.venue?.venue.id ?? step.droppedVenue {
      venues[id] = step.venue
      update.changedVenues.insert(id)
    }
    (updateSeq, epoch) = (step.updateSeq ?? updateSeq, step.epoch ?? epoch)
    syncedAt = step.syncedAt ?? syncedAt
  }

  private mutating func count(_ beacon: PackedBeacon, _ change: Int) {
    func add<Key>(to counts: inout [Key: Int], _ key: Key) {
      let count = counts[key, default: 0] + change
      counts[key] = count == 0 ? nil : count
    }
    if let venue = beacon[.venue]?.text { add(to: &venueCounts, venue) }
    guard let point = beacon.point else { return }
    add(to: &fleets, beacon.id.firstOfFleet)
    if change > 0 { byPlace.insert(beacon, at: point) } else { byPlace.remove(beacon, at: point) }
  }

  /// The fewest steps that make this out of nothing.
  func forEachStep(_ body: (Step) throws -> Void) throws {
    var all: [PackedBeacon] = []
    forEachBeacon { all.append($0) }
    for batch in all.batches(of: 1_000) { try body(Step(rows: batch.map(\.beacon))) }
    for id in venues.keys.sorted() { try body(Step(venue: venues[id])) }
    try body(Step(updateSeq: updateSeq, epoch: epoch, syncedAt: syncedAt))
  }

  func forEachBeacon(_ body: (PackedBeacon) -> Void) {
    byID.forEach(after: nil) {
      body($0)
      return true
    }
  }
}

// MARK: - Searching

extension Replica {
  /// In order of id.
  func beacons(_ filter: BeaconFilter) -> [Beacon] {
    var found: [PackedBeacon] = []
    guard let box = filter.box else {
      forEachBeacon { if filter.matches($0) { found.append($0) } }
      return found.map(\.beacon)
    }
    for span in box.spans {
      let piece = Box(minX: span.west, minY: box.south, maxX: span.east, maxY: box.north)
      byPlace.forEach(in: piece) {
        if filter.matches($0) { found.append($0) }
        return true
      }
    }
    return found.sorted().map(\.beacon)
  }

  func nearest(in vicinity: Vicinity, limit: Int, matching filter: BeaconFilter) -> [Beacon] {
    var found: [Beacon] = []
    forEachNearest(to: vicinity.center) { packed, meters in
      guard found.count < limit, meters <= vicinity.meters ?? .infinity else { return false }
      guard filter.matches(packed) else { return true }
      var beacon = packed.beacon
      beacon.distance = meters.toCentimeters
      found.append(beacon)
      return true
    }
    return found
  }

  func regions(in vicinity: Vicinity) -> Regions {
    Regions(
      in: vicinity, fleetCount: fleets.count, beaconsOfFleet: { fleets[$0] ?? 0 },
      walk: { visit in forEachNearest(to: vicinity.center) { visit($0.id, $1) } })
  }

  private func forEachNearest(to center: Coordinate, _ body: (PackedBeacon, Double) -> Bool) {
    byPlace.forEachNearest(to: Point(x: center.longitude, y: center.latitude), body)
  }
}
