import Arguments
import BeaconRegistry
import BeaconServer
import Foundation
import HTTPServer
import LocalFiles

struct Serve: Command {
  static let name = "serve"
  static let summary = "Answer requests until stopped."
  static let details = """
    Without DATABASE_URL it runs a private PostgreSQL in the data directory. Without \
    BEACON_ADMIN_KEY the first start makes an admin key, which `beacon` on this machine finds by \
    itself. SIGTERM and Ctrl-C finish the requests in flight.
    """
  static let examples = [
    "beacond serve", "DATABASE_URL=postgres://beacon@db/beacons beacond serve --host 0.0.0.0",
  ]

  var options = ServerOptions()
  var storage = StorageOptions()

  func run() async throws {
    let settings = try options.settings()
    let rules = try options.rules()
    let configuration = try options.configuration()
    let log = Log(format: options.logFormat)
    defer { log.flush() }
    do {
      try await cancellingOnSignal {
        try await storage.withRegistry(sharing: false, rules: rules, log: { log.event($0) }) {
          registry in
          try await serve(registry, settings, configuration, log: log)
        }
      }
    } catch is CancellationError {
      log.event("stopped while starting")
    }
  }

  private func serve(
    _ registry: Registry, _ settings: Settings, _ configuration: Server.Configuration, log: Log
  ) async throws {
    do {
      try storage.recordWhichDatabaseIsServed()
    } catch {
      log.event("a backup without DATABASE_URL would save the old private database: \(error)")
    }
    let savedKey = settings.adminKey == nil ? SavedKey(of: registry, in: storage) : nil
    let isKeyNew = try await savedKey?.createIfNeeded()
    try await registry.applyRules()
    let service = Service(registry: registry, settings: settings, log: log)
    let server = try service.listen(configuration)
    let announcement = savedKey.flatMap { announce(server, keyFile: $0.file, log: log) }
    if let savedKey, savedKey.secret != nil {
      log.event("the \(isKeyNew == true ? "new " : "")admin key is in \(savedKey.file.path)")
    }
    let host = options.host.contains(":") ? "[\(options.host)]" : options.host
    log.event("listening on \(settings.isTLS ? "https" : "http")://\(host):\(server.port)")

    await withDiscardingTaskGroup { group in
      group.addTask { await registry.follower.run() }
      group.addTask { await registry.runJobs() }
      group.addTask { await service.runAlerts(log: log) }
      group.addTask {
        await prune("events", keepingDays: options.keepEvents, log: log, registry.pruneEvents)
      }
      if let days = options.keepSightings {
        group.addTask {
          await prune("sightings", keepingDays: days, log: log, registry.pruneSightings)
        }
      }
      group.addTask {
        await prune("edits", keepingDays: options.keepHistory, log: log, registry.pruneHistory)
      }
      if let days = options.keepTracks {
        group.addTask { await prune("stays", keepingDays: days, log: log, registry.pruneTracks) }
      }
    }

    log.event("stopping")
    announcement?.withdraw()
    registry.follower.endFeeds()
    await server.stop(grace: .seconds(25))
  }

  private func announce(_ server: Server, keyFile: URL, log: Log) -> RunningServer.Announcement? {
    do {
      return try RunningServer.announce(
        host: options.host, port: server.port, isTLS: options.tlsCertificate != nil,
        keyFile: keyFile)
    } catch {
      log.event("a local beacon will need --key: \(error)")
      return nil
    }
  }

  private func prune(
    _ what: String, keepingDays days: Double, log: Log, _ deleteBefore: (Date) async throws -> Int
  ) async {
    repeat {
      do {
        let count = try await deleteBefore(Date() - days * 86_400)
        if count > 0 { log.event("pruned \(count) \(what)") }
      } catch {
        if !Task.isCancelled { log.event("cannot prune \(what): \(error)", level: .error) }
      }
    } while (try? await Task.sleep(for: .seconds(min(600, max(1, days * 8_640))))) != nil
  }
}
