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

  /// Anyone can probe a reach with boxes, and a tag's must not give its track away.
  private static let tagDegrees = 0.1

  static func entry(forVenue id: String) -> String { "\n\(id)\n" }

  mutating func include(_ beacon: BeaconState) {
    if let entry = beacon.venue.map(Self.entry), !venues.utf8.contains(entry.utf8) {
      venues += entry
    }
    guard let point = beacon.coordinate else { return }
    func edge(_ degrees: Double, _ rule: FloatingPointRoundingRule) -> Double {
      guard beacon.row.isMobile else { return degrees }
      return (degrees / Self.tagDegrees + (rule == .up ? 0.01 : -0.01)).rounded(rule)
        * Self.tagDegrees
    }
    west = min(west ?? .infinity, edge(point.longitude, .down))
    south = min(south ?? .infinity, edge(point.latitude, .down))
    east = max(east ?? -.infinity, edge(point.longitude, .up))
    north = max(north ?? -.infinity, edge(point.latitude, .up))
  }
}

extension Document {
  /// Call with the change's sequence number known, and before the document takes it.
  mutating func extendReach(by change: Change, forgettingPast: Bool) {
    if forgettingPast {
      reach = Reach(from: change.seq)
    } else if reach.from == nil {
      reach.from = seq
      if let before = change.before?.beacon { reach.include(before) }
    }
    if let after = change.after?.beacon { reach.include(after) }
  }
}
