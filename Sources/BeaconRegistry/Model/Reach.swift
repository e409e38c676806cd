import BeaconContract

/// Where a beacon has been. The changes of a box or a venue list it only if this meets them.
struct Reach: Hashable, Sendable {
  var west: Double?
  var south: Double?
  var east: Double?
  var north: Double?
  /// Each id as `Reach.entry` writes it.
  var venues = ""
  /// Before this sequence number it may have been anywhere. Nil stands for the document's own.
  var from: Int?

  /// Anyone can probe a reach with boxes, so those of tags and of deleted beacons are this coarse.
  private static let coarseDegrees = 0.1

  static func entry(forVenue id: String) -> String { "\n\(id)\n" }

  mutating func include(_ beacon: BeaconState) {
    if let entry = beacon.venue.map(Self.entry), !venues.utf8.contains(entry.utf8) {
      venues += entry
    }
    guard let point = beacon.coordinate else { return }
    west = min(west ?? .infinity, point.longitude)
    south = min(south ?? .infinity, point.latitude)
    east = max(east ?? -.infinity, point.longitude)
    north = max(north ?? -.infinity, point.latitude)
  }

  /// Moves each edge out to a line of a grid, and leaves one that is on a line already.
  mutating func coarsen() {
    func edge(_ degrees: Double?, _ outwards: Double) -> Double? {
      degrees.map { degrees in
        let line = (degrees / Self.coarseDegrees).rounded()
        let isInside = (line * Self.coarseDegrees - degrees) * outwards < 0
        return (line + (isInside ? outwards : 0)) * Self.coarseDegrees
      }
    }
    (west, south, east, north) = (edge(west, -1), edge(south, -1), edge(east, 1), edge(north, 1))
  }
}

extension Document {
  /// Takes the change's sequence number, and extends the reach by it.
  mutating func take(_ change: Change, forgettingPast: Bool) {
    if forgettingPast {
      reach = Reach(from: change.seq)
    } else if reach.from == nil {
      reach.from = seq
      if let before = change.before?.beacon { reach.include(before) }
    }
    if case .beacon(let after) = change.after {
      reach.include(after)
      if after.record.isMobile { reach.coarsen() }
    } else {
      reach.coarsen()
    }
    seq = change.seq
    if change.isSpatial { spatialSeq = seq }
  }
}
