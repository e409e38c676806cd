package import BeaconContract
import SpatialIndex

extension Snapshot {
  /// Bounds the reply, however large the box is for its zoom.
  private static let mostCells = 2_000.0

  package func clusters(_ query: ClusterQuery) async throws -> Clusters {
    let filter = query.filter
    let pieces = filter.box?.pieces ?? [Box(minX: -180, minY: -90, maxX: 180, maxY: 90)]
    func cells(at level: Int) -> Double {
      let perDegree = Double(1 << level) / 360
      return pieces.reduce(0) {
        $0 + (($1.maxX - $1.minX) * perDegree + 1) * (($1.maxY - $1.minY) * perDegree + 1)
      }
    }
    // A tile is 256 pixels wide and a cell 64, so there are two more halvings than the zoom.
    let level = (0...query.zoom + 2).last { cells(at: $0) <= Self.mostCells } ?? 0
    return try await Scan.run { [index] scan in
      let selection = Selection(filter, in: index, scan: scan)
      let found = pieces.flatMap {
        selection.clusters(in: $0, level: level, silentSince: query.silentSince)
      }
      return Clusters(updateSeq: index.seq, clusters: try found.map(Clusters.Cluster.init))
    }
  }
}

extension Clusters.Cluster {
  fileprivate init(_ cell: Cluster<BeaconEntry>, needsVisit: Int?) throws {
    let bounds = cell.bounds
    // Rounding in the mean may carry it just outside.
    let center = try Coordinate(
      longitude: min(max(cell.center.x, bounds.minX), bounds.maxX),
      latitude: min(max(cell.center.y, bounds.minY), bounds.maxY))
    try self.init(
      count: cell.count, needsVisit: needsVisit, center: center,
      bbox: BoundingBox(
        west: bounds.minX, south: bounds.minY, east: bounds.maxX, north: bounds.maxY),
      row: cell.count == 1 ? cell.first.row : nil)
  }
}
