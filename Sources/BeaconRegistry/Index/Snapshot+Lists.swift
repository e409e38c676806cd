package import BeaconContract
import Foundation
import SpatialIndex

/// A beacon that a query found.
package struct Match: Sendable {
  package let entry: BeaconEntry
  /// From the query's point, if it has one.
  package let meters: Double?

  package init(entry: BeaconEntry, meters: Double? = nil) {
    self.entry = entry
    self.meters = meters
  }

  package var brief: Match { Match(entry: BeaconEntry(entry.row.brief), meters: meters) }
}

extension Snapshot {
  /// One page, and the cursor for the next if there is more.
  ///
  /// Pages go by id rather than along the spatial index: positions shift with every sighting, and a
  /// beacon that shifted across the cursor would be skipped or repeated.
  package func page(_ query: BeaconQuery) -> (matches: [Match], next: BeaconQuery.Cursor?) {
    let limit = query.limit ?? Limits.defaultPageRows
    let found =
      query.vicinity.map { nearest(limit + 1, query, in: $0) }
      ?? first(limit + 1, query.filter, after: query.after?.id).map { Match(entry: $0) }
    guard found.count > limit else { return (found, nil) }
    let last = found[limit - 1]
    return (found.dropLast(), BeaconQuery.Cursor(id: last.entry.id, meters: last.meters))
  }

  package func count(_ filter: BeaconFilter) -> Int {
    var count = 0
    func tally(_ entry: BeaconEntry) -> Bool {
      if filter.matches(entry) { count += 1 }
      return true
    }
    guard let pieces = filter.box?.pieces else {
      if filter.isByPlaceAlone {
        return filter.status == .retired ? index.retiredCount : beaconCount - index.retiredCount
      }
      forEachByID(filter, after: nil, tally)
      return count
    }
    let tree = tree(for: filter)
    guard !filter.isByPlaceAlone else { return pieces.reduce(0) { $0 + tree.count(in: $1) } }
    for box in pieces { tree.forEach(in: box, tally) }
    return count
  }

  package func regions(in vicinity: Vicinity) -> Regions {
    Regions(
      in: vicinity, fleetCount: index.fleets.count,
      beaconsOfFleet: { index.fleets[$0]?.count ?? 0 },
      walk: { visit in index.beacons.forEachNearest(to: Point(vicinity.center)) { visit($0.id, $1) }
      })
  }

  func tree(for filter: BeaconFilter) -> PointTree<BeaconEntry> {
    filter.status == .retired ? index.retiredBeacons : index.beacons
  }

  private func first(_ limit: Int, _ filter: BeaconFilter, after: BeaconID?) -> [BeaconEntry] {
    var found: [BeaconEntry] = []
    let tree = tree(for: filter)
    let inBox = filter.box?.pieces.reduce(0) { $0 + tree.count(in: $1) } ?? 0
    // Sorting a box costs its size; walking the ids costs the page's size over the box's share.
    if let box = filter.box, inBox <= limit * beaconCount / max(inBox, 1) {
      for piece in box.pieces {
        tree.forEach(in: piece) { entry in
          if after.map({ $0 < entry.id }) ?? true, filter.matches(entry) { found.append(entry) }
          return true
        }
      }
      return Array(found.sorted().prefix(limit))
    }
    forEachByID(filter, after: after) { entry in
      if filter.matches(entry) { found.append(entry) }
      return found.count < limit
    }
    return found
  }

  /// Walks only the filter's UUID, if it has one.
  private func forEachByID(_ filter: BeaconFilter, after: BeaconID?, _ body: (BeaconEntry) -> Bool)
  {
    guard let uuid = filter.uuid else { return index.beaconsByID.forEach(after: after, body) }
    let fleet = BeaconID(uuid: uuid, major: 0, minor: 0)
    if after.map({ $0 < fleet }) ?? true, let first = index.beaconsByID[fleet], !body(first) {
      return
    }
    index.beaconsByID.forEach(after: max(after ?? fleet, fleet)) {
      $0.id.firstOfFleet == fleet && body($0)
    }
  }

  private func nearest(_ limit: Int, _ query: BeaconQuery, in vicinity: Vicinity) -> [Match] {
    var found: [Match] = []
    tree(for: query.filter).forEachNearest(to: Point(vicinity.center)) { entry, meters in
      guard meters <= vicinity.meters ?? .infinity else { return false }
      let isPast = query.after.map { ($0.meters ?? 0, $0.id) < (meters, entry.id) } ?? true
      if isPast, query.filter.matches(entry) { found.append(Match(entry: entry, meters: meters)) }
      return found.count < limit
    }
    return found
  }
}

extension BeaconFilter {
  /// Whether a tree's own counts answer it, with no look at any beacon.
  var isByPlaceAlone: Bool {
    self == BeaconFilter(box: box, status: status == .retired ? .retired : nil)
  }
}
