import BeaconContract
import BeaconRegistry
import Foundation

/// What `/metrics` says of the fleet. A part that is slow to come is left out, since the rest of
/// the page is needed most while the server is busy or the database is away.
struct Problems: Sendable {
  /// How many of the owner's own have each problem that `beacon health` lists.
  let beacons: [String: Int]?
  let gateways: [Gateway]?
  let hooks: [Hook]?

  private static let patience = Duration.seconds(1)

  init(in registry: Registry) async {
    let isUp = !registry.follower.isFailing
    async let gateways = isUp ? try? registry.gateways(timeout: Self.patience) : nil
    async let hooks = isUp ? try? registry.hooks(timeout: Self.patience) : nil
    beacons = await withTaskGroup(of: [String: Int]?.self) { group in
      group.addTask { try? await registry.follower.latest?.problems(by: registry.rules) }
      group.addTask {
        try? await Task.sleep(for: Self.patience * 3)
        return nil
      }
      defer { group.cancelAll() }
      return await group.next() ?? nil
    }
    (self.gateways, self.hooks) = await (gateways, hooks)
  }
}

extension Snapshot {
  fileprivate func problems(by rules: Rules) async throws -> [String: Int] {
    func own(_ filter: BeaconFilter) async throws -> Int {
      var filter = filter
      filter.isRegistered = true
      return try await count(filter)
    }
    var counts: [String: Int] = [:]
    for flag in Beacon.Flag.known {
      counts[flag.rawValue] = try await own(BeaconFilter(flag: flag))
    }
    // All of these need a visit. Asking for that too lets the index pass the healthy ones by.
    let (cutoff, ever) = (Date() - rules.beaconSilence, Date.distantPast + 1)
    counts["silent"] = try await own(
      BeaconFilter(status: .active, seenBefore: cutoff, needsVisitSince: cutoff))
    counts["never_heard"] =
      try await own(BeaconFilter(status: .active, needsVisitSince: ever))
      - own(BeaconFilter(status: .active, seenAfter: ever, needsVisitSince: ever))
    return counts
  }
}
