import Foundation
import Postgres

/// Keeps this server's snapshot level with the database, whoever writes to it.
///
/// Unchecked because `lock` guards every variable.
package final class Follower: @unchecked Sendable {
  /// A connection of its own, so that no other work can hold up a read.
  private let pool: Pool
  private let log: @Sendable (String) -> Void
  private let checks = SharedCheck<Snapshot>()
  private let isAlone: Bool
  /// Held while this server's own commits are applied. Take it before `lock`.
  private let applying = NSLock()

  private let lock = NSLock()
  private var lookouts: [Lookout] = []
  private var currentThread: @Sendable () -> Int? = { nil }
  private var newest: Snapshot?
  /// When the last check that succeeded began.
  private var confirmedAt = ContinuousClock.now
  /// When this server last wrote something that only a check can bring in.
  private var wroteAt = ContinuousClock.now
  /// Whether a check is making the next snapshot, to which commits then give way.
  private var isReading = false
  private var hasFailed = false
  private var hasStopped = false
  /// This server's own writes that are yet to be applied, by the sequence number that each follows.
  private var commits: [Int: Commit] = [:]
  private var committedChanges = 0
  private var feeds: [Int: (seq: Int, signal: AsyncStream<Void>.Continuation)] = [:]
  private var nextFeed = 0

  /// How soon a feed hears of a write on another server. Polling needs no session, which LISTEN
  /// would, so it works through PgBouncer.
  private static let pollInterval = Duration.milliseconds(250)
  /// A server that is alone with its database trusts a check for this long. So a command that joins
  /// it on the same machine, and thus the same clock, is seen by the time that it has waited as long.
  package static let lease = Duration.milliseconds(500)
  /// A commit of so many is left to the next check, where reads must wait for one anyway. Applied
  /// together, such commits copy each of the index's nodes once rather than once each.
  private static let manyChanges = 100
  /// Any more are read back from the database instead.
  private static let mostWaitingChanges = 100_000

  init(connectionString: String, isAlone: Bool = false, log: @escaping @Sendable (String) -> Void) {
    pool = Pool(connectionString: connectionString, size: 1)
    self.log = log
    self.isAlone = isAlone
  }

  /// Lets reads ask the database for news without leaving the threads that serve them.
  package func askForNews(on threads: ServingThreads) {
    let new = (0..<min(threads.count, Lookout.most)).map { _ in
      Lookout(on: threads, beside: pool, vouch: newestIfLevel)
    }
    replaceLookouts(with: new, chosenBy: threads.current)
  }

  private func replaceLookouts(with new: [Lookout], chosenBy choice: @escaping @Sendable () -> Int?)
  {
    let old = lock.withLock {
      currentThread = choice
      return exchange(&lookouts, with: new)
    }
    for lookout in old { lookout.probe.close() }
  }

  /// The newest snapshot at hand, without asking the database. Nil until the first is read.
  package var latest: Snapshot? { lock.withLock { newest } }

  /// How long ago the database last confirmed `latest`.
  package var staleness: Duration { lock.withLock { .now - confirmedAt } }

  /// Whether the database did not answer when it was last asked.
  package var isFailing: Bool { lock.withLock { hasFailed } }

  /// Polls until cancelled, for the sake of feeds and of `stale=ok`.
  package func run() async {
    repeat {
      _ = try? await checked()
    } while (try? await Task.sleep(for: Self.pollInterval)) != nil
  }

  func current(asOf moment: ContinuousClock.Instant = .now) async throws -> Snapshot {
    if isAlone, let trusted = trusted(at: moment) { return trusted }
    return try await checked(after: moment)
  }

  /// Asks the database, even if there could be no news.
  @discardableResult
  package func checked(after moment: ContinuousClock.Instant = .now) async throws -> Snapshot {
    let lookout = lock.withLock {
      commits.isEmpty && !lookouts.isEmpty ? lookouts[(currentThread() ?? 0) % lookouts.count] : nil
    }
    if let level = try await lookout?.ask(after: moment) { return level }
    return try await checks.outcome(after: moment) { try await self.check() }
  }

  private func trusted(at moment: ContinuousClock.Instant) -> Snapshot? {
    lock.withLock {
      !hasFailed && wroteAt < confirmedAt && moment < confirmedAt + Self.lease ? newest : nil
    }
  }

  /// Takes a write of this server's before it is acknowledged; nil for one that a commit does not
  /// describe. Waiting feeds are told now rather than at the next poll.
  func hear(of commit: Commit?) {
    // A check that comes between need not read it back.
    lock.withLock {
      guard let commit, newest != nil, committedChanges < Self.mostWaitingChanges else { return }
      commits[commit.state.updateSeq - commit.changes.count] = commit
      committedChanges += commit.changes.count
    }
    if isAlone || commit?.changes.count ?? 0 < Self.manyChanges {
      applying.withLock { while applyNextCommit() {} }
    }
    let isAwaited = lock.withLock {
      if let commit, newest?.includes(commit.state) == true { return false }
      wroteAt = .now
      return commit != nil && !feeds.isEmpty
    }
    if isAwaited { Task { try? await current() } }
  }

  private func applyNextCommit() -> Bool {
    let due: (Snapshot, Commit)? = lock.withLock {
      guard !isReading, let newest, let commit = commits[newest.updateSeq] else { return nil }
      return (newest, commit)
    }
    guard let (base, commit) = due, let next = base.applying(commit) else { return false }
    lock.withLock {
      newest = next
      committedChanges -= commits.removeValue(forKey: base.updateSeq)?.changes.count ?? 0
    }
    signalFeeds()
    return true
  }

  func close() async {
    endFeeds()
    // They hold the server, whose handlers hold this.
    replaceLookouts(with: []) { nil }
    await pool.close()
  }

  // MARK: Checking

  private func newestIfLevel(with state: RegistryState, asOf moment: ContinuousClock.Instant)
    -> Snapshot?
  {
    guard let latest, latest.isLevel(with: state) else { return nil }
    confirm(asOf: moment)
    return latest
  }

  /// Only one runs at a time.
  private func check() async throws -> Snapshot {
    let begun = ContinuousClock.now
    defer { lock.withLock { isReading = false } }
    do {
      let snapshot = try await pool.withConnection(timeout: .seconds(5)) { [self] connection in
        try Snapshot.following(beginReading(), ownCommits: takeCommits, on: connection, log: log)
      }
      // Only a database that answers is worth more connections.
      for lookout in lock.withLock({ lookouts }) { lookout.probe.connect() }
      // The old snapshot is freed outside the lock.
      if lock.withLock({ exchange(&newest, with: snapshot) }) !== snapshot { signalFeeds() }
      confirm(asOf: begun)
      return snapshot
    } catch {
      let hadFailed = lock.withLock { exchange(&hasFailed, with: true) }
      if !hadFailed { log("cannot read the database: \(error)") }
      throw error
    }
  }

  /// Waits for a commit that is being applied, whose work would otherwise be lost.
  private func beginReading() -> Snapshot? {
    applying.withLock {
      lock.withLock {
        isReading = true
        return newest
      }
    }
  }

  /// Leaves those that were made after the state was read.
  private func takeCommits(upTo state: RegistryState) -> [Commit] {
    lock.withLock {
      let all = commits
      commits = all.filter { $1.state.epoch == state.epoch && $1.state.updateSeq > state.updateSeq }
      committedChanges = commits.values.reduce(0) { $0 + $1.changes.count }
      return all.values.filter { $0.state.updateSeq <= state.updateSeq }
    }
  }

  private func confirm(asOf moment: ContinuousClock.Instant) {
    let hadFailed = lock.withLock {
      confirmedAt = max(confirmedAt, moment)
      return exchange(&hasFailed, with: false)
    }
    if hadFailed { log("the database is back") }
  }

  private func signalFeeds() {
    for feed in lock.withLock({ feeds.values.filter { $0.seq != newest?.updateSeq } }) {
      feed.signal.yield()
    }
  }

  // MARK: Feeds

  package var isStopping: Bool { lock.withLock { hasStopped } }

  /// Waits until `update_seq` is no longer `seq`. False at the deadline, when cancelled, and once
  /// the server is stopping.
  package func waitForChange(from seq: Int, until deadline: ContinuousClock.Instant) async -> Bool {
    guard deadline > .now else { return false }
    // The caller read `seq` from the database, which the snapshot may not have reached yet.
    if latest?.updateSeq ?? -1 < seq { _ = try? await current() }
    let (changes, signal) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
    let token = lock.withLock {
      if hasStopped { signal.finish() }
      if newest?.updateSeq ?? 0 > seq { signal.yield() }
      nextFeed += 1
      feeds[nextFeed] = (seq, signal)
      return nextFeed
    }
    defer { lock.withLock { feeds[token] = nil } }
    let alarm = Alarm(at: deadline) { signal.finish() }
    defer { alarm.cancel() }
    return await changes.contains { _ in true }
  }

  /// Ends every wait, now and from now on, so that feeds finish before the server does.
  package func endFeeds() {
    let all = lock.withLock {
      hasStopped = true
      return Array(feeds.values)
    }
    for feed in all { feed.signal.finish() }
  }
}
