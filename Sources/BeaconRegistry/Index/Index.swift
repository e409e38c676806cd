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
  private(set) var places = PointTree<PlaceEntry>()
  private var placesByID = SortedTree<PlaceEntry>()

  /// Reads every document.
  init(reading connection: Connection, expecting count: Int) throws {
    var packer = Packer(expecting: count)
    var allPlaces: [PlaceEntry] = []
    var counts: [BeaconID: Int] = [:]
    try connection.forEachRow("select \(Document.columns) from documents") { row in
      let document = try Document(row)
      advance(to: document)
      if let beacon = try document.beacon() {
        packer.add(BeaconEntry(beacon))
        if beacon.status == .retired {
          retiredCount += 1
        } else if beacon.coordinate != nil {
          counts[beacon.id.firstOfFleet, default: 0] += 1
        }
      } else if let place = try PlaceEntry(document) {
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
    beaconsByID = SortedTree(allBeacons)
    places = PointTree(allPlaces.map { ($0.point, $0) })
    placesByID = SortedTree(allPlaces)
    fleets = SortedTree(counts.map(Fleet.init))
  }

  /// Reads the documents that have changed. One statement sees one state of the database, so the
  /// index never holds half of a transaction.
  mutating func catchUp(on connection: Connection) throws {
    try connection.forEachRow("select \(Document.columns) from documents where seq > \(seq)") {
      let document = try Document($0)
      advance(to: document)
      if let id = document.id.beacon {
        setBeacon(id, to: try document.beacon().map(BeaconEntry.init))
      } else {
        setPlace(document.id, to: try PlaceEntry(document))
      }
    }
  }

  private mutating func advance(to document: Document) {
    seq = max(seq, document.seq)
    spatialSeq = max(spatialSeq, document.spatialSeq)
  }

  private mutating func setBeacon(_ id: BeaconID, to new: BeaconEntry?) {
    let old = if let new { beaconsByID.update(new) } else { beaconsByID.remove(id) }
    if old?.status == .retired { retiredCount -= 1 }
    if new?.status == .retired { retiredCount += 1 }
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

  private mutating func setPlace(_ id: DocumentID, to new: PlaceEntry?) {
    let old = if let new { placesByID.update(new) } else { placesByID.remove(id) }
    if let old { places.remove(old, at: old.point) }
    if let new { places.insert(new, at: new.point) }
  }
}
