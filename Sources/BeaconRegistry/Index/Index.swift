import BeaconContract
import Postgres
import SpatialIndex

/// Every live beacon and place up to some sequence number. A copy is a snapshot, and costs nothing.
struct Index: Sendable {
  /// The beacons on the map under one UUID.
  struct Fleet: Keyed, Sendable {
    let key: BeaconID
    let count: Int
  }

  private(set) var seq = 0
  /// The last change that the spatial query could see.
  private(set) var spatialSeq = 0
  private(set) var beaconsByID = SortedTree<BeaconEntry>()
  /// Beacons with a position that are not retired.
  private(set) var beacons = PointTree<BeaconEntry>()
  private(set) var retiredBeacons = PointTree<BeaconEntry>()
  /// With or without a position.
  private(set) var retiredCount = 0
  private(set) var fleets = SortedTree<Fleet>()
  private(set) var sieve = Sieve()
  private(set) var census = Census()
  private(set) var places = PointTree<PlaceEntry>()
  private var placesByID = SortedTree<PlaceEntry>()

  /// Reads every document.
  init(reading connection: Connection, expecting count: Int) throws {
    // The newest change may have been a deletion that has since been purged.
    let horizon = try PurgeHorizon(on: connection)
    (seq, spatialSeq) = (horizon.seq, horizon.spatialSeq)
    var packer = Packer(expecting: count)
    var allPlaces: [PlaceEntry] = []
    var counts: [BeaconID: Int] = [:]
    try Document.forEach(changedAfter: nil, on: connection) { document in
      advance(to: document)
      let content = try document.content()
      if let beacon = content?.beacon.map(BeaconEntry.init) {
        packer.add(beacon)
        if beacon.status == .retired {
          retiredCount += 1
        } else if beacon.point != nil {
          counts[beacon.id.firstOfFleet, default: 0] += 1
        }
      } else if let place = try PlaceEntry(document.id, content) {
        allPlaces.append(place)
      }
    }
    let allBeacons = packer.finish()
    func tree(retired: Bool) -> PointTree<BeaconEntry> {
      let chosen = allBeacons.lazy.filter { ($0.status == .retired) == retired }
      return PointTree(chosen.compactMap { entry in entry.point.map { ($0, entry) } })
    }
    beacons = tree(retired: false)
    retiredBeacons = tree(retired: true)
    let sorted = allBeacons.sorted()
    beaconsByID = SortedTree(sorted: sorted)
    var changes = Census.Changes()
    sieve = Sieve(
      Sieve.stretches(of: sorted[...], from: .least, to: nil) { entry in
        let labels = entry.labels
        changes.count(labels)
        return labels
      })
    census.apply(changes)
    places = PointTree(allPlaces.map { ($0.point, $0) })
    placesByID = SortedTree(allPlaces)
    fleets = SortedTree(counts.map(Fleet.init))
  }

  /// Takes changes that follow on from `seq`.
  mutating func apply(_ changes: [Change]) throws {
    for change in changes {
      seq = change.seq
      if change.isSpatial { spatialSeq = change.seq }
      try set(change.id, to: change.after)
    }
  }

  /// Reads the documents that have changed.
  mutating func catchUp(on connection: Connection) throws {
    try Document.forEach(changedAfter: seq, on: connection) { document in
      advance(to: document)
      try set(document.id, to: document.content())
    }
  }

  private mutating func set(_ id: DocumentID, to content: Change.Content?) throws {
    guard let beacon = id.beacon else { return setPlace(id, to: try PlaceEntry(id, content)) }
    setBeacon(beacon, to: content?.beacon.map(BeaconEntry.init))
  }

  private mutating func advance(to document: Document) {
    seq = max(seq, document.seq)
    spatialSeq = max(spatialSeq, document.spatialSeq)
  }

  private mutating func setBeacon(_ id: BeaconID, to new: BeaconEntry?) {
    let old = if let new { beaconsByID.update(new) } else { beaconsByID.remove(id) }
    if old?.status == .retired { retiredCount -= 1 }
    if new?.status == .retired { retiredCount += 1 }
    if new.flatMap({ old?.hasSameLabels(as: $0) }) != true { relabel(id, from: old, to: new) }
    let countBefore = beacons.count
    // Inserting replaces one that has stayed where it was.
    if let old, let point = old.point, point != new?.point || old.status != new?.status {
      if old.status == .retired {
        retiredBeacons.remove(old, at: point)
      } else {
        beacons.remove(old, at: point)
      }
    }
    if let new, let point = new.point {
      if new.status == .retired {
        retiredBeacons.insert(new, at: point)
      } else {
        beacons.insert(new, at: point)
      }
    }
    guard beacons.count != countBefore else { return }
    let fleet = id.firstOfFleet
    let count = (fleets[fleet]?.count ?? 0) + beacons.count - countBefore
    _ = count == 0 ? fleets.remove(fleet) : fleets.update(Fleet(key: fleet, count: count))
  }

  private mutating func relabel(_ id: BeaconID, from old: BeaconEntry?, to new: BeaconEntry?) {
    let labels = new?.labels
    var changes = Census.Changes()
    if let old { changes.count(old.labels, times: -1) }
    if let labels { changes.count(labels) }
    census.apply(changes)
    sieve.change(id, to: labels, among: beaconsByID)
  }

  private mutating func setPlace(_ id: DocumentID, to new: PlaceEntry?) {
    let old = if let new { placesByID.update(new) } else { placesByID.remove(id) }
    if let old { places.remove(old, at: old.point) }
    if let new { places.insert(new, at: new.point) }
  }
}

/// Moves entries so that neighbours on the map are neighbours in memory, which spares a large
/// query most of its cache misses.
///
/// It takes an eighth of them at a time, since a moved entry briefly exists twice.
private struct Packer {
  private let batchSize: Int
  private var batch: [(Point, BeaconEntry)] = []
  private var packed: [BeaconEntry] = []

  init(expecting count: Int) {
    batchSize = count / 8 + 1
    packed.reserveCapacity(count)
  }

  mutating func add(_ entry: BeaconEntry) {
    guard let point = entry.point else { return packed.append(entry) }
    batch.append((point, entry))
    if batch.count == batchSize { pack() }
  }

  mutating func finish() -> [BeaconEntry] {
    pack()
    return packed
  }

  private mutating func pack() {
    PointTree(batch).forEach(in: .everything) {
      packed.append($0.relocated())
      return true
    }
    batch = []
  }
}
