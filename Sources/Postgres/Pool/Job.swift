import Foundation

/// One call of ``Pool/withConnection(timeout:_:)``. Whoever takes it from the queue must answer it.
struct Job: Sendable {
  /// Set when the caller's task is cancelled. Unchecked because `lock` guards `value`.
  final class Cancellation: @unchecked Sendable {
    private let lock = NSLock()
    private var value = false

    var isSet: Bool { lock.withLock { value } }

    func set() {
      lock.withLock { value = true }
    }
  }

  let submitted = ContinuousClock.now
  let timeout: Duration
  let cancellation: Cancellation
  /// Does the work, and returns the step that gives the caller its outcome.
  let run: @Sendable (Connection) -> () -> Void
  let fail: @Sendable (any Error) -> Void

  /// Why the job should wait no longer, if there is a reason.
  func reasonToLeave(at now: ContinuousClock.Instant) -> (any Error)? {
    if cancellation.isSet { return CancellationError() }
    guard submitted.duration(to: now) >= timeout else { return nil }
    return PostgresError.unavailable("no connection to the database was ready within \(timeout)")
  }
}
