import Foundation

/// The work of one request that reads many beacons.
///
/// A long one has a thread of its own, and takes turns with the others on half of the cores. So
/// scans hold up no other kind of request, and a short one does not wait for a long one to end.
///
///     let count = try await Scan.run { scan in entries.prefix { _ in scan.step() }.count }
///
/// Unchecked because only the work's thread touches it, apart from `isCancelled` under `lock`.
package final class Scan: @unchecked Sendable {
  /// The steps of writing a row in another form than the index's own.
  package static let rowCost = 32

  /// About a millisecond's worth, which may be spent on the caller's thread.
  private static let quickSteps = 4_096
  private static let stepsBetweenLooks = 64
  private static let turn = Duration.milliseconds(2)

  /// Nil while it is on the caller's thread.
  private let lanes: ScanLanes?
  private var stepsLeft: Int
  private var turnEnds = ContinuousClock.now
  private var hasGivenUp = false
  private let lock = NSLock()
  private var isCancelled = false

  private init(on lanes: ScanLanes?, steps: Int) {
    (self.lanes, stepsLeft) = (lanes, steps)
  }

  /// For work that nobody may interrupt, such as a transaction's.
  static func unlimited() -> Scan { Scan(on: nil, steps: .max) }

  /// Tries the work here, and starts it again as a long scan if it is not quickly done.
  package static func run<Value: Sendable>(_ work: @escaping @Sendable (Scan) throws -> Value)
    async throws -> Value
  {
    let scan = Scan(on: nil, steps: quickSteps)
    let value = try work(scan)
    return scan.hasGivenUp ? try await runLong(work) : value
  }

  package static func runLong<Value: Sendable>(
    on lanes: ScanLanes = .shared, _ work: @escaping @Sendable (Scan) throws -> Value
  ) async throws -> Value {
    let scan = Scan(on: lanes, steps: stepsBetweenLooks)
    return try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { continuation in
        lanes.submit { continuation.resume(with: Result { try scan.perform(work, on: lanes) }) }
      }
    } onCancel: {
      scan.lock.withLock { scan.isCancelled = true }
    }
  }

  /// Accounts for about one beacon's worth of work. Once it is false the work must end, and whatever
  /// it returns is thrown away.
  @inline(__always)
  package func step(_ cost: Int = 1) -> Bool {
    stepsLeft -= cost
    return stepsLeft >= 0 || lookUp()
  }

  private func perform<Value>(_ work: (Scan) throws -> Value, on lanes: ScanLanes) throws -> Value {
    if lock.withLock({ isCancelled }) { throw CancellationError() }
    lanes.takeTurn()
    defer { lanes.endTurn() }
    turnEnds = .now + Self.turn
    let value = try work(self)
    if hasGivenUp { throw CancellationError() }
    return value
  }

  private func lookUp() -> Bool {
    guard let lanes, !lock.withLock({ isCancelled }) else {
      hasGivenUp = true
      return false
    }
    stepsLeft = Self.stepsBetweenLooks
    if turnEnds < .now {
      lanes.endTurn()
      lanes.takeTurn()
      turnEnds = .now + Self.turn
    }
    return true
  }
}

/// Bounds how many long scans are under way, and how many of those run at any moment. The rest
/// wait in the order of their arrival.
///
/// Unchecked because `lock` guards every variable.
package final class ScanLanes: @unchecked Sendable {
  /// One for the process, as its cores are.
  package static let shared = ScanLanes(
    running: max(1, ProcessInfo.processInfo.activeProcessorCount / 2))

  private let lock = NSLock()
  private var freeThreads: Int
  private var unbegun: [@Sendable () -> Void] = []
  private var freeTurns: Int
  private var awaitingTurn: [DispatchSemaphore] = []

  init(running: Int, underWay: Int? = nil) {
    (freeTurns, freeThreads) = (running, underWay ?? running + 15)
  }

  fileprivate func submit(_ work: @escaping @Sendable () -> Void) {
    let needsThread = lock.withLock {
      unbegun.append(work)
      guard freeThreads > 0 else { return false }
      freeThreads -= 1
      return true
    }
    guard needsThread else { return }
    Thread.detachNewThread { [self] in
      while let work = nextOrRetire() { work() }
    }
  }

  private func nextOrRetire() -> (@Sendable () -> Void)? {
    lock.withLock {
      guard unbegun.isEmpty else { return unbegun.removeFirst() }
      freeThreads += 1
      return nil
    }
  }

  fileprivate func takeTurn() {
    let signal = DispatchSemaphore(value: 0)
    let mustWait = lock.withLock {
      guard freeTurns == 0 else {
        freeTurns -= 1
        return false
      }
      awaitingTurn.append(signal)
      return true
    }
    if mustWait { signal.wait() }
  }

  fileprivate func endTurn() {
    lock.withLock {
      if awaitingTurn.isEmpty { freeTurns += 1 } else { awaitingTurn.removeFirst().signal() }
    }
  }
}
