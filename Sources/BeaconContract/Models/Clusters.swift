/// Beacons grouped for a map.
public struct Clusters: Hashable, Codable, Sendable {
  /// The beacons in one cell of a grid.
  public struct Cluster: Hashable, Codable, Sendable {
    private enum CodingKeys: String, CodingKey {
      case count, center, bbox, row
      case needsVisit = "needs_visit"
    }

    /// How many there are.
    public let count: Int
    /// How many of them need a visit, if the request said since when a beacon counts as silent.
    public let needsVisit: Int?
    /// Their mean position.
    public let center: Coordinate
    /// The smallest box that holds them.
    public let bbox: BoundingBox
    /// The beacon itself, when it is alone.
    public let row: Beacon?

    package init(count: Int, needsVisit: Int?, center: Coordinate, bbox: BoundingBox, row: Beacon?)
    {
      self.count = count
      self.needsVisit = needsVisit
      self.center = center
      self.bbox = bbox
      self.row = row
    }
  }

  private enum CodingKeys: String, CodingKey {
    case count, clusters
    case updateSeq = "update_seq"
  }

  /// The registry's sequence number when the clusters were counted.
  public let updateSeq: Int
  /// The beacons in all clusters together.
  public let count: Int
  /// The cells that hold any beacon.
  public let clusters: [Cluster]

  package init(updateSeq: Int, clusters: [Cluster]) {
    self.updateSeq = updateSeq
    self.count = clusters.reduce(0) { $0 + $1.count }
    self.clusters = clusters
  }
}

extension Clusters {
  package var brief: Clusters {
    Clusters(
      updateSeq: updateSeq,
      clusters: clusters.map {
        Cluster(
          count: $0.count, needsVisit: $0.needsVisit, center: $0.center, bbox: $0.bbox,
          row: $0.row?.brief)
      })
  }
}
