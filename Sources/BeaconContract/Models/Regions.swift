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

    /// Makes one for a preview or a test.
    public init(uuid: UUID, distance: Double, beacons: Int) {
      self.uuid = uuid
      self.distance = distance
      self.beacons = beacons
    }
  }

  /// The nearest 20 at most, nearest first.
  public let regions: [Region]
  /// Whether others were left out.
  public let more: Bool

  /// Makes one for a preview or a test.
  public init(regions: [Region], more: Bool) {
    self.regions = regions
    self.more = more
  }
}

extension Regions {
  /// Servers and offline copies both go through this. `walk` visits beacons from the nearest
  /// outwards until it is told false, and a fleet goes by its first identity.
  package init(
    in vicinity: Vicinity, fleetCount: Int, beaconsOfFleet: (BeaconID) -> Int,
    walk: (_ visit: (BeaconID, _ meters: Double) -> Bool) -> Void
  ) {
    var nearest: [(fleet: BeaconID, meters: Double)] = []
    var seen: Set<BeaconID> = []
    walk { id, meters in
      guard meters <= vicinity.meters ?? .infinity else { return false }
      if seen.insert(id.firstOfFleet).inserted { nearest.append((id.firstOfFleet, meters)) }
      return nearest.count < min(Limits.regions + 1, fleetCount)
    }
    let regions = nearest.prefix(Limits.regions).map { fleet, meters in
      Region(uuid: fleet.uuid, distance: meters.toCentimeters, beacons: beaconsOfFleet(fleet))
    }
    self.init(regions: regions, more: nearest.count > Limits.regions)
  }
}
