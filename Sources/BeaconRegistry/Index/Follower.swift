import Foundation

/// Keeps this server's snapshot level with the database, whoever writes to it.
package final class Follower: Sendable {
  /// Waits until a socket is readable. False if it is not within the time given.
  package typealias InputWait = @Sendable (Int32, Duration) async -> Bool

  private let published = Published()
  private let check: StateCheck
  private let shared: SharedCheck<Snapshot>

  /// How soon a feed hears of a write on another server. Polling needs no session, which LISTEN
  /// would, so it works through PgBouncer.
  private static let pollInterval = Duration.milliseconds(250)

  init(connectionString: String, log: @escaping @Sendable (String) -> Void) {
    check = StateCheck(connectionString: connectionString, published: published, log: log)
    shared = SharedCheck { [check] in try await check.run() }
  }

  /// Lets reads ask the database for news without leaving the event loop that serves them.
  package func waitForDatabase(with wait: @escaping InputWait) {
    check.inputWait = wait
  }

  /// The newest snapshot at hand, without asking the database. Nil until the first is read.
  package var latest: Snapshot? { published.snapshot }

  /// How long ago the database last confirmed `latest`.
  package var staleness: Duration { published.staleness }

  func current(asOf moment: ContinuousClock.Instant = .now) async throws -> Snapshot {
    try await shared.outcome(after: moment)
  }

  /// Polls until cancelled, for the sake of feeds and of `stale=ok`.
  package func run() async {
    repeat {
      _ = try? await current()
    } while (try? await Task.sleep(for: Self.pollInterval)) != nil
  }

  /// Waits until `update_seq` is no longer `seq`. False at the deadline, when cancelled, and once
  /// the server is stopping.
  package func waitForChange(from seq: Int, until deadline: ContinuousClock.Instant) async -> Bool {
    guard deadline > .now else { return false }
    // The caller read `seq` from the database, which the snapshot may not have reached yet.
    if latest?.updateSeq ?? -1 < seq { _ = try? await current() }
    return await published.withChanges(from: seq) { changes in
      await withTaskGroup(of: Bool.self) { group in
        group.addTask { await changes.contains { _ in true } }
        group.addTask {
          try? await Task.sleep(until: deadline)
          return false
        }
        defer { group.cancelAll() }
        return await group.next() ?? false
      }
    }
  }

  /// Tells waiting feeds of a local write now, rather than at the next poll.
  func wakeFeeds() {
    if published.waitingCount > 0 { Task { try? await current() } }
  }

  package var waitingFeeds: Int { published.waitingCount }
  package var isStopping: Bool { published.isStopping }

  /// Ends every wait, now and from now on, so that feeds finish before the server does.
  package func endFeeds() {
    published.stop()
  }

  func close() async {
    endFeeds()
    await check.close()
  }
}
