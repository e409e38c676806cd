import BeaconContract
import BeaconRegistry

extension Service {
  /// Until cancelled, announces what time causes, and delivers events.
  package func runAlerts(log: Log) async {
    await withDiscardingTaskGroup { [registry, settings] group in
      group.addTask {
        await Dispatcher(registry: registry, rule: settings.hookRule, log: log).run()
      }
      group.addTask {
        var calm: Registry.Calm?
        await Self.keepLooking(for: "silent beacons", grace: .zero, log: log) {
          calm = try await registry.announceSilentBeacons(after: calm)
        }
      }
      group.addTask {
        // After an outage of the registry's own, every gateway seems silent until it is heard.
        let grace = Duration.seconds(min(registry.rules.gatewaySilence, 60))
        await Self.keepLooking(for: "silent gateways", grace: grace, log: log) {
          try await registry.announceSilentGateways()
        }
      }
    }
  }

  /// Every second, or as seldom as every minute where a look takes long. It waits for `grace` at
  /// first, and after a failure.
  private static func keepLooking(
    for subject: String, grace: Duration, log: Log, _ look: () async throws -> Void
  ) async {
    var pause = grace
    while (try? await Task.sleep(for: max(pause, .seconds(1)))) != nil {
      let start = ContinuousClock.now
      do {
        try await look()
        pause = min((.now - start) * 100, .seconds(60))
      } catch {
        log.background(error, trying: "look for \(subject)")
        pause = grace
      }
    }
  }
}

extension Log {
  /// For work that is tried again anyway. That the database is away has been said already.
  func background(_ error: any Error, trying work: String) {
    guard !Task.isCancelled, APIError(error)?.status != 503 else { return }
    event("cannot \(work): \(error)", level: .error)
  }
}
