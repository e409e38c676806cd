public import Foundation

/// The UUIDs that an app at some point should monitor.
public struct Regions: Hashable, Codable, Sendable {
  /// One UUID.
  public struct Region: Hashable, Codable, Sendable {
    /// The proximity UUID.
    public let uuid: UUID
    /// Metres to its nearest beacon.
    public let distance: Double
    /// How many beacons on the map have this UUID.
    public let beacons: Int

    package init(uuid: UUID, distance: Double, beacons: Int) {
      self.uuid = uuid
      self.distance = distance
      self.beacons = beacons
    }
  }

  /// The nearest 20 at most, nearest first.
  public let regions: [Region]
  /// Whether others were left out.
  public let more: Bool

  package init(regions: [Region], more: Bool) {
    self.regions = regions
    self.more = more
  }
}
