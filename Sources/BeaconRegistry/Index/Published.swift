import Foundation

/// The newest snapshot, and those who wait for the next.
///
/// Unchecked because `lock` guards every variable.
final class Published: @unchecked Sendable {
  private let lock = NSLock()
  private var newest: Snapshot?
  private var confirmedAt = ContinuousClock.now
  private var isFailing = false
  private var hasStopped = false
  private var waiters: [Int: (seq: Int, signal: AsyncStream<Void>.Continuation)] = [:]
  private var nextWaiter = 0

  var snapshot: Snapshot? { lock.withLock { newest } }
  var staleness: Duration { lock.withLock { .now - confirmedAt } }
  var waitingCount: Int { lock.withLock { waiters.count } }
  var isStopping: Bool { lock.withLock { hasStopped } }

  /// True if this ends a run of failures.
  func succeed(with snapshot: Snapshot) -> Bool {
    // Returning the old snapshot frees it outside the lock.
    let (wasFailing, due, _) = lock.withLock {
      defer { (newest, confirmedAt, isFailing) = (snapshot, .now, false) }
      let due = snapshot === newest ? [] : waiters.values.filter { $0.seq != snapshot.updateSeq }
      return (isFailing, due, newest)
    }
    for waiter in due { waiter.signal.yield() }
    return wasFailing
  }

  /// True if this begins a run of failures.
  func fail() -> Bool {
    lock.withLock {
      defer { isFailing = true }
      return !isFailing
    }
  }

  /// Runs `body` with a stream that yields once the snapshot has left `seq`, and that finishes when
  /// the server stops.
  func withChanges(from seq: Int, _ body: (AsyncStream<Void>) async -> Bool) async -> Bool {
    let (stream, signal) = AsyncStream<Void>.makeStream(bufferingPolicy: .bufferingNewest(1))
    let token = lock.withLock {
      if hasStopped { signal.finish() }
      if newest?.updateSeq ?? 0 > seq { signal.yield() }
      nextWaiter += 1
      waiters[nextWaiter] = (seq, signal)
      return nextWaiter
    }
    defer { lock.withLock { waiters[token] = nil } }
    return await body(stream)
  }

  func stop() {
    let all = lock.withLock {
      hasStopped = true
      return Array(waiters.values)
    }
    for waiter in all { waiter.signal.finish() }
  }
}
