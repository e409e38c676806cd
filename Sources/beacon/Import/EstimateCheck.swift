import BeaconClient

/// Notices estimated positions that the registry will not take, since it has heard those beacons.
struct EstimateCheck {
  struct Estimate {
    let id: BeaconID
    let coordinate: Coordinate
    let sightings: Int

    init?(in registration: Registration) {
      guard registration.edit.coordinate == .keep, let observed = registration.observed,
        let estimate = observed.estimate
      else { return nil }
      (id, coordinate, sightings) = (registration.id, estimate, observed.sightings)
    }
  }

  /// More than a spreadsheet's rounding to six decimals.
  private static let leastMeters = 0.2
  private static let advice = "to set the position, change the row's source column to surveyed"

  private let client: BeaconClient
  private var hasMetOlderRow = false

  init(client: BeaconClient) {
    self.client = client
  }

  mutating func warnings(for batch: Batch) async throws -> [String] {
    let rows = batch.items.compactMap { item in item.estimate.map { (item.line, $0) } }
    guard !rows.isEmpty else { return [] }
    let found = try await client.lookUp(rows.map { $0.1.id })
    let known = Dictionary(found.map { ($0.id, $0) }) { first, _ in first }
    var warnings: [String] = []
    for (line, estimate) in rows {
      guard let beacon = known[estimate.id], beacon.sightings > 0,
        let meters = beacon.coordinate?.meters(to: estimate.coordinate), meters > Self.leastMeters
      else { continue }
      let start =
        "line \(line): the position of \(beacon.title) is \(meters.asDistance) from the "
        + "registry's, and was left out because it is an estimate"
      if beacon.source == .estimated, beacon.sightings == estimate.sightings {
        warnings.append("\(start); \(Self.advice)")
      } else if !hasMetOlderRow {
        // New sightings move an estimate too, so in an old export most rows differ unedited.
        hasMetOlderRow = true
        warnings.append(
          "\(start); the same goes for any other beacon that has changed since the export; "
            + Self.advice)
      }
    }
    return warnings
  }
}
