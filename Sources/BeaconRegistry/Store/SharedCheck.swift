import BeaconContract
import Foundation

/// Answers each caller with a check that began after the caller's request arrived. One check serves
/// all the requests that arrived before it, if their callers ask before it ends.
///
/// Unchecked because `lock` guards `waiting` and `isRunning`.
final class SharedCheck<Outcome: Sendable>: @unchecked Sendable {
  private typealias Waiter = (
    arrival: ContinuousClock.Instant, continuation: CheckedContinuation<Outcome, any Error>
  )

  private let waiterLimit: Int
  private let lock = NSLock()
  private var waiting: [Waiter] = []
  private var isRunning = false

  init(waiterLimit: Int = 50_000) {
    self.waiterLimit = waiterLimit
  }

  /// Every caller passes the same `check`. It runs on whichever thread wakes it, so it must hand
  /// any real work to another. Before each, `gathering` may let more callers arrive.
  func outcome(
    after arrival: ContinuousClock.Instant, gathering: (@Sendable () async -> Void)? = nil,
    of check: @escaping @Sendable () async throws -> Outcome
  ) async throws -> Outcome {
    try await withCheckedThrowingContinuation { continuation in
      let mustStart = lock.withLock {
        guard waiting.count < waiterLimit else {
          continuation.resume(throwing: APIError.unavailable("The server is overloaded."))
          return false
        }
        waiting.append((arrival, continuation))
        defer { isRunning = true }
        return !isRunning
      }
      if mustStart {
        Task.detached(executorPreference: CallingThread.executor) {
          repeat { await gathering?() } while await self.serve(check)
        }
      }
    }
  }

  /// Checks once, and returns whether anyone is still waiting.
  private func serve(_ check: () async throws -> Outcome) async -> Bool {
    let begun = ContinuousClock.now
    do {
      let outcome = try await check()
      return answer(with: .success(outcome)) { $0.arrival < begun }
    } catch {
      // Later arrivals would only wait out a deadline of their own.
      return answer(with: .failure(error)) { _ in true }
    }
  }

  private func answer(with result: Result<Outcome, any Error>, to isDue: (Waiter) -> Bool) -> Bool {
    let (due, hasMore) = lock.withLock {
      let due = waiting.filter(isDue)
      waiting.removeAll(where: isDue)
      isRunning = !waiting.isEmpty
      return (due, isRunning)
    }
    for waiter in due { waiter.continuation.resume(with: result) }
    return hasMore
  }
}
