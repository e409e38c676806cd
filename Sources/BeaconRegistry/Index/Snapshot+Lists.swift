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

  /// It opens only the nodes that hold a UUID which it has yet to meet.
  package func regions(in vicinity: Vicinity) async throws -> Regions {
    try await Scan.run { [index] scan in
      Regions(
        in: vicinity, fleetCount: index.fleets.count,
        beaconsOfFleet: { index.fleets[$0]?.count ?? 0 }
      ) { visit in
        var met: [UInt64] = []
        index.beacons.forEachNearest(
          to: Point(vicinity.center), within: vicinity.meters ?? .infinity,
          opening: { $0.fleets?.allSatisfy(met.contains) != true && scan.step(8) }
        ) { entry, meters in
          let fleet = PlaceTraits.fingerprint(ofFleet: entry.id)
          if met.contains(fleet) { return true }
          met.append(fleet)
          return visit(entry.id, meters)
        }
      }
    }
  }
}

extension BeaconFilter {
  /// Whether a beacon meets every condition, also the one that its row cannot answer.
  func matches(_ state: BeaconState) -> Bool {
    isRegistered != !state.isAuthored && matches(state.row)
  }
}
