import BeaconContract
package import Foundation
import Postgres
import Synchronization

/// The work that waiting feeds share. Each change is read from the database once, and wakes only
/// the feeds that it concerns.
package actor Feeds {
  /// How a wait ended. Nothing up to `seq` concerns the feed.
  package typealias Awakening = (hasNews: Bool, seq: Int)

  private struct Waiter {
    var seq: Int
    /// Nil for a feed of every document.
    let area: FeedArea?
    let continuation: CheckedContinuation<Awakening, Never>
  }

  private let pool: Pool
  private let follower: Follower
  /// There are some only while `follow` runs.
  private var recent: RecentChanges?
  private var reading: Task<Void, any Error>?
  private var waiters: [Int: Waiter] = [:] {
    didSet { count.store(waiters.count, ordering: .relaxed) }
  }
  private nonisolated let count = Atomic(0)
  private var lastToken = 0
  private var lastUse = ContinuousClock.now
  /// How many pages have been read for them all.
  private(set) var readCount = 0

  /// Long enough for a long poll to come back.
  private static let lingering = Duration.seconds(5)
  private static let pageRows = 2_000

  init(pool: Pool, follower: Follower) {
    self.pool = pool
    self.follower = follower
  }

  package nonisolated var waitingCount: Int { count.load(ordering: .relaxed) }

  // MARK: Reading

  /// The changes after `seq`, as far as the snapshot at least. Nil if they go too far back.
  package func items(after seq: Int, reaching snapshot: Snapshot) async throws -> (
    items: [FeedItem], through: Int
  )? {
    guard (0...RecentChanges.mostChanges).contains(snapshot.updateSeq - seq) else { return nil }
    keepChanges(from: seq, of: snapshot.epoch)
    while let recent, recent.epoch == snapshot.epoch, recent.after <= seq, !isAheadOfDatabase {
      if recent.through >= snapshot.updateSeq { return (recent.items(after: seq), recent.through) }
      try await read(toward: snapshot)
    }
    return nil
  }

  /// A database that is put back by other means keeps its epoch until the next write.
  private var isAheadOfDatabase: Bool { recent?.through ?? 0 > follower.latest?.updateSeq ?? 0 }

  private func keepChanges(from seq: Int, of epoch: UUID) {
    lastUse = .now
    guard recent?.epoch != epoch else { return }
    if recent == nil { Task { await follow() } }
    startOver(at: seq, of: epoch)
  }

  private func startOver(at seq: Int, of epoch: UUID) {
    recent = RecentChanges(at: seq, of: epoch)
    for token in waiters.keys { wake(token, hasNews: true) }
  }

  /// Reads one more page, or waits for the one that is being read.
  private func read(toward snapshot: Snapshot) async throws {
    if let reading { return try await reading.value }
    guard let after = recent?.through, after < snapshot.updateSeq else { return }
    let task = Task {
      defer { reading = nil }
      let (items, through, state, purged) = try await pool.withConnection { connection in
        let page = try DocumentPage(
          changedAfter: after, through: snapshot.updateSeq, limit: Self.pageRows, on: connection)
        return (
          try page.documents.map { try FeedItem($0, beside: snapshot) },
          page.mayHaveMore ? page.documents.last?.seq ?? after : snapshot.updateSeq,
          try RegistryState(reading: connection), try PurgeHorizon(on: connection).seq
        )
      }
      readCount += 1
      guard recent?.epoch == snapshot.epoch, recent?.through == after else { return }
      // A restore has come between, so these may be of another history; or a purge has thinned them.
      guard state.epoch == snapshot.epoch, purged <= after else {
        return startOver(at: state.updateSeq, of: state.epoch)
      }
      recent?.append(items, through: through)
      review(Array(waiters.keys))
    }
    reading = task
    try await task.value
  }

  /// Keeps level with the database for as long as there are feeds.
  private func follow() async {
    var agedAt = ContinuousClock.now
    while !follower.isStopping, !waiters.isEmpty || .now < lastUse + Self.lingering {
      // An id that is purged from the database must not stay on here.
      if .now > agedAt + Self.lingering {
        agedAt = .now
        recent?.age()
      }
      do {
        let snapshot = try await follower.current()
        if recent?.epoch != snapshot.epoch || isAheadOfDatabase {
          startOver(at: snapshot.updateSeq, of: snapshot.epoch)
        }
        if recent?.through ?? 0 < snapshot.updateSeq {
          try await read(toward: snapshot)
        } else {
          _ = await follower.waitForChange(from: snapshot.updateSeq, until: .now + .seconds(1))
        }
      } catch {
        // Feeds sit out an outage.
        try? await Task.sleep(for: .milliseconds(250))
      }
    }
    recent = nil
    for token in waiters.keys { wake(token, hasNews: false) }
  }

  // MARK: Waiting

  /// Waits for any change after `seq`. There is no news at the deadline, when cancelled, and once
  /// the server is stopping.
  package func waitForChange(
    after seq: Int, of epoch: UUID, until deadline: ContinuousClock.Instant
  )
    async -> Bool
  {
    await waitForChange(in: nil, after: seq, of: epoch, until: deadline).hasNews
  }

  func waitForChange(
    in area: FeedArea?, after seq: Int, of epoch: UUID, until deadline: ContinuousClock.Instant
  ) async -> Awakening {
    guard deadline > .now, !Task.isCancelled, !follower.isStopping else { return (false, seq) }
    keepChanges(from: seq, of: epoch)
    lastToken += 1
    let token = lastToken
    @Sendable func giveUp() { Task { await wake(token, hasNews: false) } }
    let alarm = Alarm(at: deadline, ring: giveUp)
    defer { alarm.cancel() }
    return await withTaskCancellationHandler {
      await withCheckedContinuation { continuation in
        waiters[token] = Waiter(seq: seq, area: area, continuation: continuation)
        review([token])
      }
    } onCancel: {
      giveUp()
    }
  }

  /// Wakes those that the recent changes concern, and takes the others past them.
  private func review(_ tokens: [Int]) {
    guard let recent else { return }
    var news: [Int: (items: [FeedItem], reach: Reach)] = [:]
    func concerns(_ area: FeedArea, after seq: Int) -> Bool {
      let found = news[seq] ?? { ($0, Reach(around: $0)) }(recent.items(after: seq))
      news[seq] = found
      return area.meets(found.reach, after: seq)
        && found.items.contains { $0.beacon != nil && area.meets($0.reach, after: seq) }
    }
    for token in tokens {
      guard let waiter = waiters[token], waiter.seq < recent.through else { continue }
      if let area = waiter.area, recent.after <= waiter.seq, !concerns(area, after: waiter.seq) {
        waiters[token]?.seq = recent.through
      } else {
        wake(token, hasNews: true)
      }
    }
  }

  private func wake(_ token: Int, hasNews: Bool) {
    guard let waiter = waiters.removeValue(forKey: token) else { return }
    lastUse = .now
    waiter.continuation.resume(returning: (hasNews, waiter.seq))
  }
}
