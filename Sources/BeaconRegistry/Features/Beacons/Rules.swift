import BeaconContract
import Postgres

/// What the operator has chosen about how beacons are judged.
package struct Rules: Sendable {
  /// At this many volts or fewer, a battery is low.
  package var lowVoltage = 2.5
  /// Unheard from for this many seconds, a gateway is offline.
  package var gatewaySilence = 300.0
  /// Unheard for this many seconds, an active beacon is silent.
  package var beaconSilence = 7 * 86_400.0

  package init() {}
}

extension Ledger {
  /// Fills in what follows from the rest of a beacon, from the rules and from the catalogs.
  func settle(_ beacon: inout BeaconState, isAnew: Bool) throws {
    beacon.observation.hasLowVoltage =
      beacon.observation.reported.voltage ?? .infinity <= rules.lowVoltage
    beacon.settleAlerts(by: rules)
    // Near a border a tag keeps its zone, whichever side its position is on.
    guard isAnew || !beacon.isFollowed else { return }
    beacon.observation.zone =
      if let venue = beacon.venue, let floor = beacon.floor, let point = beacon.coordinate {
        try venues.zone(at: point, on: FloorPath(venue: venue, floor: floor))
      } else {
        nil
      }
  }
}

extension Registry {
  package var rules: Rules { writer.rules }

  /// Judges again the beacons that were saved under other rules.
  package func applyRules() async throws {
    let ids = try await pool.withConnection(timeout: .seconds(120)) { [writer] in
      try Document.beacons(misjudgedByLowVoltage: writer.rules.lowVoltage, on: $0)
    }
    for start in stride(from: 0, to: ids.count, by: 1_000) {
      try await writer.write { ledger in
        try ledger.lockToObserve(Array(ids[start...].prefix(1_000)))
        try ledger.reconsiderLockedBeacons()
        try ledger.save()
      }
    }
  }
}
