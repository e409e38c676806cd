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

  private init() {}

  /// Reads every document.
  init(reading connection: Connection, expecting count: Int) throws {
    // The newest change may have been a deletion that has since been purged.
    let horizon = try PurgeHorizon(on: connection)
    let haul = try Haul(reading: connection, expecting: count)
    (seq, spatialSeq) = (max(horizon.seq, haul.seq), max(horizon.spatialSeq, haul.spatialSeq))
    let halves = concurrently(2) { (half: Int) -> (Index, [BeaconEntry]) in
      var index = Index()
      guard half == 0 else {
        let sorted = SortedTree<BeaconEntry>.sorting(haul.beacons)
        index.beaconsByID = SortedTree(sorted: sorted)
        return (index, sorted)
      }
      index.beacons = PointTree(haul.onMap)
      index.retiredBeacons = PointTree(haul.retiredOnMap)
      return (index, [])
    }
    let sorted = halves[1].1
    (beacons, retiredBeacons) = (halves[0].0.beacons, halves[0].0.retiredBeacons)
    beaconsByID = halves[1].0.beaconsByID
    places = PointTree(haul.places.map { ($0.point, $0) })
    placesByID = SortedTree(haul.places)

    let partCount = min(Haul.threads, sorted.count / Sieve.stretchSize + 1)
    let parts = concurrently(partCount) { number in
      Part(number * sorted.count / partCount..<(number + 1) * sorted.count / partCount, of: sorted)
    }
    sieve = Sieve(parts.flatMap(\.stretches))
    for part in parts { census.apply(part.census) }
    retiredCount = parts.reduce(0) { $0 + $1.retiredCount }
    let counts = Dictionary(parts.flatMap(\.fleets), uniquingKeysWith: +)
    fleets = SortedTree(counts.map(Fleet.init))
  }

  /// Takes changes that follow on from `seq`.
  mutating func apply(_ changes: [Change]) throws {
    try editing { index in
      for change in changes {
        index.seq = change.seq
        if change.isSpatial { index.spatialSeq = change.seq }
        try index.set(change.id, to: change.after, at: change.seq)
      }
    }
  }

  /// Reads the documents that have changed.
  mutating func catchUp(on connection: Connection) throws {
    try editing { index in
      try Document.forEach(changedAfter: index.seq, on: connection) { document in
        index.advance(to: document)
        try index.set(document.id, to: document.content(), at: document.seq)
      }
    }
  }

  private mutating func editing(_ edit: (inout Index) throws -> Void) rethrows {
    func deferSummaries(_ isOn: Bool) {
      beaconsByID.deferSummaries(isOn)
      beacons.deferSummaries(isOn)
    }
    deferSummaries(true)
    defer { deferSummaries(false) }
    try edit(&self)
  }

  private mutating func set(_ id: DocumentID, to content: Change.Content?, at seq: Int) throws {
    guard let beacon = id.beacon else { return setPlace(id, to: try PlaceEntry(id, content)) }
    var state = content?.beacon
    state?.seq = seq
    setBeacon(beacon, to: state.map(BeaconEntry.init))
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
    if let old, let new, old.status != .retired, new.status != .retired, let from = old.point,
      let to = new.point
    {
      return beacons.move(new, from: from, to: to)
    }
    let countBefore = beacons.count
    if let old, let point = old.point {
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

/// What a run of beacons, in order of id, adds to the index beside the trees that hold them.
private struct Part: Sendable {
  var stretches: [Sieve.Stretch] = []
  var census = Census.Changes()
  var fleets: [(BeaconID, Int)] = []
  var retiredCount = 0

  init(_ range: Range<Int>, of all: [BeaconEntry]) {
    let start = range.lowerBound == 0 ? .least : all[range.lowerBound].id
    let end = range.upperBound == all.count ? nil : all[range.upperBound].id
    stretches = Sieve.stretches(of: all[range], from: start, to: end) { entry in
      let labels = entry.labels
      census.count(labels)
      if labels.kinds.contains(.retired) {
        retiredCount += 1
      } else if labels.kinds.contains(.placed) {
        if fleets.last?.0 != labels.id.firstOfFleet { fleets.append((labels.id.firstOfFleet, 0)) }
        fleets[fleets.count - 1].1 += 1
      }
      return labels
    }
  }
}
