import BeaconClient
import BeaconFiles
import Foundation

/// Compares a batch's beacons with the registry's, before they are sent.
struct RegistryCheck {
  private struct Estimate {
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

  /// Spells properties as their beacons already do, and returns warnings.
  mutating func reconcile(_ batch: inout Batch) async throws -> [String] {
    let ids = batch.items.compactMap(\.registration)
      .filter { Estimate(in: $0) != nil || $0.edit.properties.value != nil }.map(\.id)
    guard !ids.isEmpty else { return [] }
    let found = try await client.lookUp(ids)
    let known = Dictionary(found.map { ($0.id, $0) }) { first, _ in first }
    for (index, item) in batch.items.enumerated() {
      guard var beacon = item.registration, let own = known[beacon.id]?.properties else { continue }
      let spellings = Dictionary(own.map { ($0.key.lowercased(), $0.key) }) { first, _ in first }
      beacon.respellProperties { own[$0] == nil ? spellings[$0.lowercased()] : nil }
      if beacon != item.registration {
        batch.items[index].json = Array(try Mapper().encode(beacon))
      }
    }
    return warnings(for: batch, known: known)
  }

  /// Names estimated positions that the registry will not take, since it has heard those beacons.
  private mutating func warnings(for batch: Batch, known: [BeaconID: Beacon]) -> [String] {
    let rows = batch.items.compactMap { item in
      item.registration.flatMap(Estimate.init).map { (item.line, $0) }
    }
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
