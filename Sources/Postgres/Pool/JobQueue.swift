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

/// Where jobs wait for a worker.
///
/// A job stays here until a worker holds a live connection, so its deadline holds whatever a worker
/// is stuck in, a name lookup included. Unchecked because `lock` guards every variable.
final class JobQueue: @unchecked Sendable {
  private static let closed = PostgresError.unavailable("the connection pool is closed")

  private let connector: Connector
  private let workerLimit: Int
  private let waiterLimit: Int
  private let workers = DispatchGroup()

  private let lock = NSLock()
  private var jobs: ArraySlice<Job> = []
  /// How to wake each resting worker. The last is the one whose connection was used most lately.
  private var resting: [(alarm: DispatchSemaphore, isConnected: Bool)] = []
  private var workerCount = 0
  private var openCount = 0
  private var busyCount = 0
  private var isSweepScheduled = false
  private var isClosed = false

  init(connector: Connector, workerLimit: Int, waiterLimit: Int) {
    self.connector = connector
    self.workerLimit = workerLimit
    self.waiterLimit = waiterLimit
  }

  var statistics: Pool.Statistics {
    lock.withLock { Pool.Statistics(open: openCount, busy: busyCount, waiting: jobs.count) }
  }

  func submit(_ job: Job) {
    if job.cancellation.isSet { return job.fail(CancellationError()) }
    do {
      try lock.withLock { try admit(job) }?.signal()
    } catch {
      job.fail(error)
    }
  }

  func close(then completion: @escaping @Sendable () -> Void) {
    lock.withLock {
      isClosed = true
      while let worker = resting.popLast() { worker.alarm.signal() }
    }
    failJobs { _ in Self.closed }
    workers.notify(queue: .global(), execute: completion)
  }

  /// Queues the job, and returns the alarm of a worker to wake for it.
  private func admit(_ job: Job) throws -> DispatchSemaphore? {
    guard !isClosed else { throw Self.closed }
    guard jobs.count < waiterLimit else {
      throw PostgresError.unavailable("\(waiterLimit) calls are already waiting for the database")
    }
    jobs.append(job)
    scheduleSweep()
    if resting.isEmpty, workerCount < workerLimit {
      workerCount += 1
      workers.enter()
      Thread.detachNewThread { [self] in
        Worker(queue: self, connector: connector).run()
        workers.leave()
      }
    }
    return resting.popLast()?.alarm
  }

  /// One timer serves every job, since a timer each would cost more than most queries do.
  private func scheduleSweep() {
    guard !isSweepScheduled, !jobs.isEmpty else { return }
    isSweepScheduled = true
    DispatchQueue.global().asyncAfter(deadline: .now() + .milliseconds(25)) { [self] in
      let now = ContinuousClock.now
      failJobs { $0.reasonToLeave(at: now) }
      lock.withLock {
        isSweepScheduled = false
        scheduleSweep()
      }
    }
  }

  private func failJobs(reason: (Job) -> (any Error)?) {
    var failures: [(Job, any Error)] = []
    lock.withLock {
      jobs =
        jobs.filter { job in
          guard let error = reason(job) else { return true }
          failures.append((job, error))
          return false
        }[...]
    }
    for (job, error) in failures { job.fail(error) }
  }
}

// MARK: - What workers ask and report

extension JobQueue {
  enum Instruction { case work, rest, stop }

  /// What a worker should do next. After `.rest`, it must wait for its alarm.
  func instruction(alarm: DispatchSemaphore, isConnected: Bool) -> Instruction {
    lock.withLock {
      guard !isClosed else { return .stop }
      guard jobs.isEmpty else { return .work }
      resting.insert((alarm, isConnected), at: isConnected ? resting.count : 0)
      return .rest
    }
  }

  func beginJob() -> Job? {
    lock.withLock {
      guard !jobs.isEmpty else { return nil }
      let job = jobs.removeFirst()
      // A slice keeps what was removed from its front, and with it each closure's captures.
      if jobs.startIndex > jobs.count { jobs = Array(jobs)[...] }
      busyCount += 1
      return job
    }
  }

  func endJob() {
    lock.withLock { busyCount -= 1 }
  }

  func countConnections(_ change: Int) {
    lock.withLock { openCount += change }
  }

  /// Fails the jobs that were waiting when the attempt began, unless another connection can serve
  /// them, as when the server merely has no room for one more.
  func connectingFailed(_ error: PostgresError, begun: ContinuousClock.Instant) {
    let isDown = lock.withLock {
      if resting.last?.isConnected == true { resting.removeLast().alarm.signal() }
      return openCount == 0
    }
    if isDown { failJobs { $0.submitted <= begun ? error : nil } }
  }
}
