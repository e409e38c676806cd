package import BeaconContract
import SpatialIndex

extension Snapshot {
  package func regions(in vicinity: Vicinity) -> Regions {
    var nearest: [Regions.Region] = []
    var seen: Set<BeaconID> = []
    let wanted = min(Limits.regions + 1, index.fleets.count)
    index.beacons.forEachNearest(to: Point(vicinity.center)) { entry, meters in
      guard meters <= vicinity.meters ?? .infinity else { return false }
      let fleet = entry.id.firstOfFleet
      if seen.insert(fleet).inserted {
        let count = index.fleets[fleet]?.count ?? 0
        nearest.append(
          Regions.Region(uuid: fleet.uuid, distance: meters.toCentimeters, beacons: count))
      }
      return nearest.count < wanted
    }
    return Regions(
      regions: Array(nearest.prefix(Limits.regions)), more: nearest.count > Limits.regions)
  }
}

extension Double {
  /// Metres, without digits that mean nothing.
  package var toCentimeters: Double { (self * 100).rounded() / 100 }
}
