import CLinux
import Foundation
import Synchronization

/// Runs handlers' tasks on the loop's thread, between its turns at the sockets.
///
/// Unchecked because `lock` guards every variable but `batch`, which only the loop touches.
final class LoopExecutor: TaskExecutor, @unchecked Sendable {
  private enum Work {
    case job(UnownedJob)
    case closure(@Sendable () -> Void)
  }

  /// Becomes readable when work arrives for a sleeping loop.
  let alarm = eventfd(0, Int32(EFD_CLOEXEC | EFD_NONBLOCK))
  private let lock = NSLock()
  private var queue: [Work] = []
  private var batch: [Work] = []
  /// Zero unless the loop is running.
  private let thread = Atomic<pthread_t>(0)
  private var isSleeping = false
  /// Takes over when the loop ends, so that tasks which outlive the server still finish.
  private var successor: DispatchQueue?

  deinit {
    close(alarm)
  }

  func enqueue(_ job: consuming ExecutorJob) {
    add(.job(UnownedJob(job)))
  }

  private var isCurrentThread: Bool { thread.load(ordering: .relaxed) == pthread_self() }

  /// Runs `work` on the loop's thread: at once if this is that thread, in which case inlining
  /// keeps the closure off the heap.
  @inline(__always)
  func perform(_ work: @escaping @Sendable () -> Void) {
    if isCurrentThread { work() } else { add(.closure(work)) }
  }

  private func add(_ work: Work) {
    let mustWake = lock.withLock {
      if let successor { successor.async { self.run(work) } } else { queue.append(work) }
      defer { isSleeping = false }
      return isSleeping
    }
    if mustWake { eventfd_write(alarm, 1) }
  }

  private func run(_ work: Work) {
    switch work {
    case .job(let job): job.runSynchronously(on: asUnownedTaskExecutor())
    case .closure(let closure): closure()
    }
  }

  // MARK: - For the loop

  func adoptCurrentThread() {
    thread.store(pthread_self(), ordering: .relaxed)
  }

  /// Runs queued work. Anything left or newly queued waits for the sockets to have a turn.
  func runQueued(until isEnough: () -> Bool) {
    lock.withLock { swap(&queue, &batch) }
    var done = 0
    while done < batch.count, !isEnough() {
      run(batch[done])
      done += 1
    }
    if done < batch.count { lock.withLock { queue.insert(contentsOf: batch[done...], at: 0) } }
    batch.removeAll(keepingCapacity: true)
  }

  var isIdle: Bool { lock.withLock { queue.isEmpty } }

  /// False if there is work. Otherwise new work rings the alarm, until ``endSleep(didAlarmRing:)``.
  func beginSleepIfIdle() -> Bool {
    lock.withLock {
      isSleeping = queue.isEmpty
      return isSleeping
    }
  }

  func endSleep(didAlarmRing: Bool) {
    var count: eventfd_t = 0
    if didAlarmRing { eventfd_read(alarm, &count) }
    lock.withLock { isSleeping = false }
  }

  func retire() {
    let successor = DispatchQueue(label: "HTTPServer.stopped")
    lock.withLock {
      thread.store(0, ordering: .relaxed)
      self.successor = successor
      for work in queue { successor.async { self.run(work) } }
      queue = []
    }
  }
}

/// Runs heavy work on the cooperative pool, so that it does not hold up the server's other clients.
///
/// ```swift
/// let batch = try await offloaded { try decode(body) }
/// ```
///
/// It is still the request's task, so cancellation reaches it. It costs two changes of thread.
@concurrent package func offloaded<Value: Sendable>(
  _ work: @Sendable @concurrent () async throws -> Value
) async rethrows -> Value {
  try await withTaskExecutorPreference(globalConcurrentExecutor) { try await work() }
}
