package import BeaconContract
import RestMapping

/// Compares a file's beacons with the registry's, before they are sent.
package struct Reconciliation {
  /// More than a spreadsheet's rounding to six decimals.
  private static let leastMeters = 0.2
  private static let advice = "to set the position, change the row's source column to surveyed"

  private var hasMetOlderRow = false

  package init() {}

  /// Whether it is worth looking the beacon up.
  package static func concerns(_ row: Registration) -> Bool {
    row.estimate != nil || row.edit.properties.value != nil
  }

  /// Spells the row's properties as its beacon already does, and may return a warning.
  package mutating func reconcile(_ row: inout Registration, line: Int, with beacon: Beacon)
    -> String?
  {
    let own = beacon.properties
    let spellings = Dictionary(own.map { ($0.key.lowercased(), $0.key) }) { first, _ in first }
    row.respellProperties { own[$0] == nil ? spellings[$0.lowercased()] : nil }
    return warning(for: row, line: line, of: beacon)
  }

  /// Names an estimated position that the registry will not take, since it has heard the beacon.
  private mutating func warning(for row: Registration, line: Int, of beacon: Beacon) -> String? {
    guard let estimate = row.estimate, beacon.sightings > 0,
      let meters = beacon.coordinate?.meters(to: estimate), meters > Self.leastMeters
    else { return nil }
    let title = beacon.name == "\(beacon.id)" ? beacon.name : "\(beacon.name) (\(beacon.id))"
    let start =
      "line \(line): the position of \(title) is \(meters.asDistance) from the "
      + "registry's, and was left out because it is an estimate"
    if beacon.source == .estimated, beacon.sightings == row.observed?.sightings {
      return "\(start); \(Self.advice)"
    }
    // New sightings move an estimate too, so in an old export most rows differ unedited.
    guard !hasMetOlderRow else { return nil }
    hasMetOlderRow = true
    return "\(start); the same goes for any other beacon that has changed since the export; "
      + Self.advice
  }
}

extension Registration {
  fileprivate var estimate: Coordinate? { edit.coordinate == .keep ? observed?.estimate : nil }
}
