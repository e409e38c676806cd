import BeaconContract
import Foundation
import Postgres

extension Ledger {
  /// Announces those of the gateways that have come or gone. Their locks make it once.
  func announce(gateways ids: [String]) throws {
    guard !ids.isEmpty else { return }
    let changed = try StoredGateway.lock(ids, on: connection).filter { $0.hasNews(by: rules) }
    let gateways = changed.map { $0.shown(by: rules) }
    try StoredGateway.noteAnnounced(gateways, on: connection)
    for (stored, gateway) in zip(changed, gateways) where stored.wasOnline != nil {
      var details = RegistryEvent.Details()
      (details.gateway, details.name) = (gateway.id, gateway.name)
      (details.venue, details.floor) = (gateway.venue, gateway.floor)
      details.lastSeen = gateway.lastSeen
      events.append(
        StoredEvent(kind: gateway.isOnline ? .gatewayOnline : .gatewayOffline, details: details))
    }
  }
}

extension StoredGateway {
  func hasNews(by rules: Rules) -> Bool { wasOnline != shown(by: rules).isOnline }
}

extension Registry {
  /// Announces the gateways that have fallen silent.
  package func announceSilentGateways() async throws {
    let ids = try await pool.withConnection { [rules = writer.rules] in
      try StoredGateway.misannounced(silentBefore: Date() - rules.gatewaySilence, on: $0)
    }
    guard !ids.isEmpty else { return }
    try await writer.write { ledger in
      // This waits for a venue that is being changed.
      try ledger.lock([])
      try ledger.announce(gateways: ids)
      try ledger.save()
    }
  }
}
