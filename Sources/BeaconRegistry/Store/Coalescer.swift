import BeaconContract
import Foundation

/// Serves the jobs that arrive together with one piece of work, begun after they all arrived.
///
/// Writers share a commit this way. Beside heavy groups run others that are independent of them, so
/// that this program, the database and its disk are not each idle while another works.
///
/// Unchecked because `lock` guards every variable.
final class Coalescer<Job: Sendable, Outcome: Sendable>: @unchecked Sendable {
  private typealias Waiter = (job: Job, continuation: CheckedContinuation<Outcome, any Error>)
  private typealias Group = (number: Int, waiters: [Waiter])

  private let weight: @Sendable (Job) -> Int
  private let areIndependent: @Sendable (Job, Job) -> Bool
  private let perform: @Sendable ([Job]) async throws -> [Outcome]
  private let lock = NSLock()
  private var waiting: [Waiter] = []
  private var waitingWeight = 0
  private var running: [Int: (jobs: [Job], weight: Int)] = [:]
  private var groupCount = 0

  private static var heavyWeight: Int { 100 }
  /// Beyond this, sharing a commit saves less than running beside it would.
  private static var ampleWeight: Int { 1_000 }
  private static var mostRunning: Int { 3 }
  private static var groupWeight: Int { Limits.batchItems }
  private static var queueWeight: Int { 8 * Limits.batchItems }

  /// `perform` gives one outcome for each job, or throws having done nothing. It runs on whichever
  /// thread wakes it, so it must hand any real work to the database's pool.
  init(
    weight: @escaping @Sendable (Job) -> Int = { _ in 1 },
    areIndependent: @escaping @Sendable (Job, Job) -> Bool = { _, _ in false },
    perform: @escaping @Sendable ([Job]) async throws -> [Outcome]
  ) {
    self.weight = weight
    self.areIndependent = areIndependent
    self.perform = perform
  }

  func submit(_ job: Job) async throws -> Outcome {
    try await withCheckedThrowingContinuation { continuation in
      lock.withLock {
        guard waitingWeight < Self.queueWeight else {
          return continuation.resume(throwing: APIError.unavailable("The server is overloaded."))
        }
        waiting.append((job, continuation))
        waitingWeight += weight(job)
      }
      startIfPossible()
    }
  }

  private func startIfPossible() {
    guard let group = nextGroup() else { return }
    Task.detached(executorPreference: CallingThread.executor) {
      var next: Group? = group
      while let group = next {
        self.startIfPossible()
        await self.serve(group.waiters)
        next = self.nextGroup(after: group)
      }
    }
  }

  /// Jobs leave in the order of their arrival, so none is passed over for ever.
  private func nextGroup(after finished: Group? = nil) -> Group? {
    lock.withLock {
      if let finished { running[finished.number] = nil }
      guard running.count < Self.mostRunning,
        running.values.allSatisfy({ $0.weight >= Self.heavyWeight })
      else { return nil }
      var (jobs, total) = ([Job](), 0)
      for (job, _) in waiting {
        let isFull = total >= Self.ampleWeight && jobs.allSatisfy { areIndependent($0, job) }
        guard !isFull, total == 0 || total + weight(job) <= Self.groupWeight,
          running.values.allSatisfy({ $0.jobs.allSatisfy { areIndependent($0, job) } })
        else { break }
        jobs.append(job)
        total += weight(job)
      }
      guard !jobs.isEmpty else { return nil }
      groupCount += 1
      running[groupCount] = (jobs, total)
      return (groupCount, take(jobs.count))
    }
  }

  private func take(_ count: Int) -> [Waiter] {
    let taken = Array(waiting.prefix(count))
    waiting.removeFirst(count)
    waitingWeight -= taken.reduce(0) { $0 + weight($1.job) }
    return taken
  }

  private func serve(_ group: [Waiter]) async {
    do {
      for (waiter, outcome) in zip(group, try await perform(group.map(\.job))) {
        waiter.continuation.resume(returning: outcome)
      }
    } catch  where APIError(error)?.status == 503 {
      // Those behind would only wait out a deadline of their own, one group after another.
      for waiter in group + lock.withLock({ take(waiting.count) }) {
        waiter.continuation.resume(throwing: error)
      }
    } catch  where group.count == 1 {
      group[0].continuation.resume(throwing: error)
    } catch {
      // One bad job must not fail its neighbours.
      await serve(Array(group[..<(group.count / 2)]))
      await serve(Array(group[(group.count / 2)...]))
    }
  }
}
