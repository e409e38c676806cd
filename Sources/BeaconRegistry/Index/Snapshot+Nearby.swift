package import BeaconContract
import Positioning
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

  /// Where a phone is. Only a beacon that is in one known place can say.
  package func locate(hearing heard: [HeardBeacon]) throws -> Location? {
    let landmarks = heard.compactMap { reading -> Heard? in
      guard let entry = beacon(reading.id), let point = entry.point, entry.status != .retired,
        !entry.flags.contains(.shared), !entry.flags.contains(.misplaced)
      else { return nil }
      return Heard(
        longitude: point.x, latitude: point.y, accuracy: entry.row.accuracy ?? 0, rssi: reading.rssi
      )
    }
    return try Locator.locate(landmarks).map { fix in
      Location(
        coordinate: try Coordinate(longitude: fix.longitude, latitude: fix.latitude),
        accuracy: fix.accuracy)
    }
  }
}

extension Double {
  /// Metres, without digits that mean nothing.
  package var toCentimeters: Double { (self * 100).rounded() / 100 }
}
