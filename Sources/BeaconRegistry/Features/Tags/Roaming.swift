import BeaconContract
import Foundation

/// Counts how often a still beacon changes its place, since one that keeps doing so is a likely tag.
///
/// It has left home once it is heard elsewhere several times, while home hears nothing for a minute.
struct Roaming: Hashable, Sendable {
  var homeLongitude: Double?
  var homeLatitude: Double?
  var homeSeen: Date?
  /// Sightings elsewhere since then.
  var strays = 0
  /// Each within a week of the one before.
  var moves = 0
  var movedAt: Date?

  private static let telltaleMoves = 3
  private static let memory: TimeInterval = 7 * 86_400
  /// Far enough apart that noise does not take a beacon between two gateways to either.
  private static let loudRSSI = -68, faintRSSI = -80

  var isWandering: Bool { moves >= Self.telltaleMoves }

  /// Passes over those from before it was last heard at home.
  mutating func add(_ rows: [StoredSighting]) {
    for row in rows.count == 1 ? rows : rows.sorted(by: { $0.time < $1.time })
    where row.sighting.hasPosition && row.sighting.accuracy ?? 0 <= 50 {
      if row.time >= homeSeen ?? .distantPast { hear(row.sighting, at: row.time) }
    }
  }

  private mutating func hear(_ sighting: Sighting, at time: Date) {
    if let movedAt, time > movedAt + Self.memory { (moves, self.movedAt) = (0, nil) }
    // A gateway's position is exact. A phone's is not, and so its signal adds little.
    let isPhone = sighting.gateway == nil
    let reach = isPhone ? 300 + 2 * (sighting.accuracy ?? 10) : 15
    let rssi = isPhone ? 0 : sighting.rssi ?? .min
    let home = try? Coordinate(optionalLongitude: homeLongitude, latitude: homeLatitude)
    if let home, home.meters(to: sighting.coordinate) <= reach {
      if rssi >= Self.faintRSSI { (homeSeen, strays) = (time, 0) }
      return
    }
    guard rssi >= Self.loudRSSI else { return }
    if let homeSeen {
      strays = min(strays + 1, 3)
      guard strays >= (isPhone ? 2 : 3), time >= homeSeen + 60 else { return }
      (moves, movedAt) = (min(moves + 1, Self.telltaleMoves), time)
    }
    (homeLongitude, homeLatitude) = (sighting.coordinate.longitude, sighting.coordinate.latitude)
    (homeSeen, strays) = (time, 0)
  }
}
