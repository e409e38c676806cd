package import BeaconContract
import Foundation

/// Chooses, from all that gateways hear, the sightings worth storing. No I/O, and no clock.
///
/// A sighting's own time decides, so a gateway's backlog is thinned as if it had come live. `now`
/// is any steady clock, in seconds, and tells only when to stop waiting for more.
package struct Thinning: Sendable {
  private struct Pair: Hashable {
    let beacon: BeaconID
    let gateway: String
  }

  private struct Sent {
    let time: Double
    let arrival: Double
    let toldBattery: Bool
  }

  private static let stillSeconds = 60.0
  /// These bound the memory. A tag past its limit is treated as still, and a still beacon past its
  /// limit is not thinned.
  private static let mostStillPairs = 100_000
  private static let mostTagPairs = 20_000

  /// The beacons that move. Until that is known, any may, and a tag at rest costs little.
  package var tags: Set<BeaconID>?
  private var still: [Pair: Sent] = [:]
  private var watched: [BeaconID: TagWatch] = [:]
  private var tagPairs = 0

  package init(tags: Set<BeaconID>? = nil) {
    self.tags = tags
  }

  /// How many pairs of a beacon and a gateway it remembers.
  package var count: Int { still.count + tagPairs }

  /// What to send now, which may include sightings that were held back. This one must have a time.
  package mutating func hear(_ sighting: Sighting, by gateway: String, now: Double) -> [Sighting] {
    let beacon = sighting.beacon
    if tags?.contains(beacon) != false {
      let isNew = watched[beacon]?.knows(gateway) != true
      if !isNew || (tagPairs < Self.mostTagPairs && watched[beacon]?.isFull != true) {
        if isNew { tagPairs += 1 }
        return watched[beacon, default: TagWatch()].hear(sighting, by: gateway, now: now)
      }
    }
    let pair = Pair(beacon: beacon, gateway: gateway)
    let tellsBattery = sighting.battery != nil || sighting.voltage != nil
    if let last = still[pair] {
      let isDue = abs(sighting.time - last.time) >= Self.stillSeconds
      // Some beacons tell their battery in only a few of their frames.
      guard isDue || (tellsBattery && !last.toldBattery) else { return [] }
    } else if still.count >= Self.mostStillPairs {
      return [sighting]
    }
    still[pair] = Sent(time: sighting.time, arrival: now, toldBattery: tellsBattery)
    return [sighting]
  }

  /// Forgets what is no longer heard, and returns what was held back of it. Call it each second,
  /// and at the end with a `now` of infinity.
  package mutating func expire(now: Double) -> [Sighting] {
    let stale = still.compactMap { now - $1.arrival > 2 * Self.stillSeconds ? $0 : nil }
    for pair in stale { still[pair] = nil }
    var due: [Sighting] = []
    for beacon in Array(watched.keys) {
      due += watched[beacon]?.expire(now: now) ?? []
      if watched[beacon]?.count == 0 { watched[beacon] = nil }
    }
    tagPairs = watched.values.reduce(0) { $0 + $1.count }
    return due
  }
}

extension Sighting {
  var time: Double { observedAt?.timeIntervalSince1970 ?? 0 }
}
