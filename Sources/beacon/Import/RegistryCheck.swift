import Arguments
import BeaconClient
import BeaconFiles
import Foundation

/// Looks up a batch's beacons, to reconcile them with the registry's before they are sent.
struct RegistryCheck {
  private let client: BeaconClient
  private var reconciliation = Reconciliation()

  init(client: BeaconClient) {
    self.client = client
  }

  /// Returns warnings.
  mutating func reconcile(_ batch: inout Batch) async throws -> [String] {
    let ids = batch.items.compactMap(\.registration).filter(Reconciliation.concerns).map(\.id)
    guard !ids.isEmpty else { return [] }
    let found = try await client.lookUp(ids)
    let known = Dictionary(found.map { ($0.id, $0) }) { first, _ in first }
    var warnings: [String] = []
    for (index, item) in batch.items.enumerated() {
      guard var row = item.registration, let beacon = known[row.id] else { continue }
      if let warning = reconciliation.reconcile(&row, line: item.line, with: beacon) {
        warnings.append(warning.terminalSafe)
      }
      if row != item.registration { batch.items[index].json = Array(try Mapper().encode(row)) }
    }
    return warnings
  }
}
