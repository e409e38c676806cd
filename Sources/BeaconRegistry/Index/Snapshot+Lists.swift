package import BeaconContract
import Foundation
import SpatialIndex

/// A beacon that a query found.
package struct Match: Comparable, Sendable {
  package let entry: BeaconEntry
  /// From the query's point, if it has one.
  package let meters: Double?

  package init(entry: BeaconEntry, meters: Double? = nil) {
    self.entry = entry
    self.meters = meters
  }

  package var brief: Match { Match(entry: BeaconEntry(entry.row.brief), meters: meters) }

  package static func < (first: Match, second: Match) -> Bool {
    (first.meters ?? 0, first.entry.id) < (second.meters ?? 0, second.entry.id)
  }
}

extension Snapshot {
  package typealias Page = (matches: [Match], next: BeaconQuery.Cursor?)

  /// One page, and the cursor for the next if there is more.
  ///
  /// Pages go by id rather than along the spatial index: positions shift with every sighting, and a
  /// beacon that shifted across the cursor would be skipped or repeated.
  package func page(_ query: BeaconQuery) async throws -> Page {
    try await Scan.run { self.page(query, during: $0) }
  }

  package func page(_ query: BeaconQuery, during scan: Scan) -> Page {
    let limit = query.limit ?? Limits.defaultPageRows
    let selection = Selection(query.filter, in: index, scan: scan)
    let found =
      query.vicinity.map { selection.nearest(limit + 1, in: $0, after: query.after) }
      ?? selection.first(limit + 1, after: query.after?.id).map { Match(entry: $0) }
    let matches = found.prefix(limit).map { query.isBrief && scan.step(8) ? $0.brief : $0 }
    guard found.count > limit, let last = matches.last else { return (matches, nil) }
    return (matches, BeaconQuery.Cursor(id: last.entry.id, meters: last.meters))
  }

  package func count(_ filter: BeaconFilter) async throws -> Int {
    if filter == BeaconFilter() { return beaconCount - index.retiredCount }
    return try await Scan.run { Selection(filter, in: self.index, scan: $0).count() }
  }

  /// It opens only the nodes that could bring some UUID nearer.
  package func regions(in vicinity: Vicinity) async throws -> Regions {
    try await Scan.run { [index] scan in
      var nearest = NearestFleets(radius: vicinity.meters ?? .infinity)
      index.beacons.search(around: Point(vicinity.center)) { marks, meters, least in
        nearest.mayGain(from: marks.fleets, at: meters, least: least?.id) && scan.step()
      } _: { entry, meters in
        nearest.add(entry.id, at: meters)
      }
      return Regions(
        in: vicinity, fleetCount: index.fleets.count,
        beaconsOfFleet: { index.fleets[$0]?.count ?? 0 },
        walk: { visit in _ = nearest.found.allSatisfy { visit($0.id, $0.meters) } })
    }
  }
}

/// The nearest UUIDs so far: as many as a reply holds, and one more.
private struct NearestFleets {
  let radius: Double
  /// Nearest first.
  var found: [(fingerprint: UInt64, id: BeaconID, meters: Double)] = []

  func mayGain(from fleets: [UInt64]?, at meters: Double, least: BeaconID?) -> Bool {
    guard isInReach(least, at: meters) else { return false }
    guard let fleets else { return true }
    return fleets.contains { fleet in
      !found.contains { $0.fingerprint == fleet && $0.meters <= meters }
    }
  }

  mutating func add(_ id: BeaconID, at meters: Double) {
    guard isInReach(id, at: meters) else { return }
    let fingerprint = PlaceTraits.fingerprint(ofFleet: id)
    if let known = found.firstIndex(where: { $0.fingerprint == fingerprint }) {
      guard meters < found[known].meters else { return }
      found.remove(at: known)
    }
    let place = found.firstIndex { (meters, id) < ($0.meters, $0.id) } ?? found.count
    found.insert((fingerprint, id, meters), at: place)
    if found.count > Limits.regions + 1 { found.removeLast() }
  }

  private func isInReach(_ id: BeaconID?, at meters: Double) -> Bool {
    guard found.count > Limits.regions, let last = found.last else { return meters <= radius }
    return meters < last.meters || (meters == last.meters && (id ?? last.id) <= last.id)
  }
}

extension BeaconFilter {
  /// Whether a beacon meets every condition, also the one that its row cannot answer.
  func matches(_ state: BeaconState) -> Bool {
    isRegistered != !state.isAuthored && matches(state.row)
  }
}
