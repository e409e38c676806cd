public import Foundation

/// Middleware that runs a limited number of requests at once, first in, first out.
///
/// A request waits for as long as it must, and its timeout starts when its turn comes.
/// Cancelling its task takes it out of the queue.
public actor RequestQueue: Middleware {
  /// Whether the app is in front.
  public enum Phase: Sendable {
    /// The app is in use.
    case foreground
    /// The app may be suspended at any moment.
    case background
  }

  private struct Waiter {
    let ticket: Int
    let policy: BackgroundPolicy
    let turn: CheckedContinuation<Void, any Error>
  }

  private struct Runner {
    /// Nil between being given a turn and taking it.
    var task: Task<HTTPResponse, any Error>?
    var policy: BackgroundPolicy
    /// `.cancel` or `.requeue`, once the queue has stopped the request.
    var stoppedBy: BackgroundPolicy?
  }

  private let limit: Int
  private let capacity: Int
  private var isSuspended: Bool
  private var isOnline = true
  private var phase = Phase.foreground
  private var lastTicket = 0
  private var waiters: [Waiter] = []
  private var runners: [Int: Runner] = [:]
  private var observers: [UUID: AsyncStream<Int>.Continuation] = [:]
  private var announcedCount = 0

  /// Makes a queue that runs `limit` requests at once and lets `capacity` more wait.
  public init(limit: Int = 4, capacity: Int = 10_000, suspended: Bool = false) {
    self.limit = max(1, limit)
    self.capacity = max(1, capacity)
    isSuspended = suspended
  }

  /// The number of requests that are waiting for their turn.
  public var waitingCount: Int { waiters.count }

  /// The number of requests in flight: now, and then at each change. A slow reader gets the latest.
  public nonisolated var activity: AsyncStream<Int> {
    AsyncStream(bufferingPolicy: .bufferingNewest(1)) { observer in
      Task { await add(observer) }
    }
  }

  /// Starts no more requests. Those in flight go on.
  public func suspend() { isSuspended = true }

  /// Starts requests again.
  public func resume() {
    isSuspended = false
    startWaiters()
  }

  /// Cancels every request, waiting or in flight.
  public func cancelAll() {
    cancelWaiters { _ in true }
    for ticket in runners.keys { stop(ticket, by: .cancel) }
  }

  /// Holds requests whenever `network` says that it is offline. Returns when the stream ends.
  public func follow(_ network: AsyncStream<Reachability>) async {
    for await state in network {
      isOnline = state != .offline
      startWaiters()
    }
    isOnline = true
    startWaiters()
  }

  /// Tells the queue that the app has changed phase, so that it applies each request's policy.
  public func enter(_ phase: Phase) {
    self.phase = phase
    if phase == .background {
      cancelWaiters { $0.policy == .cancel }
      for (ticket, runner) in runners where runner.policy == .cancel || runner.policy == .requeue {
        stop(ticket, by: runner.stoppedBy ?? runner.policy)
      }
    }
    startWaiters()
  }

  /// Sends the request when its turn comes.
  public func send(_ request: HTTPRequest, baseURL: URL, next: @escaping Next) async throws
    -> HTTPResponse
  {
    guard waiters.count < capacity else {
      throw ClientError(.queueFull, "\(capacity) requests are already waiting", request: request)
    }
    if phase == .background, request.background == .cancel { throw CancellationError() }
    lastTicket += 1
    let ticket = lastTicket
    defer { startWaiters() }
    while true {
      try await waitForTurn(ticket, policy: request.background)
      let result = await run(ticket, request, next: next)
      let stoppedBy = runners.removeValue(forKey: ticket)?.stoppedBy
      // An answer that arrived before the request could be stopped still counts.
      if case .failure = result, stoppedBy == .requeue { continue }
      return try result.get()
    }
  }

  private func run(_ ticket: Int, _ request: HTTPRequest, next: @escaping Next) async -> Result<
    HTTPResponse, any Error
  > {
    guard runners[ticket]?.stoppedBy == nil else { return .failure(CancellationError()) }
    let mustFinish = request.background == .requeue && !request.isSafeToRepeat
    let policy = mustFinish ? .continue : request.background
    let task = Task {
      let extraTime = policy == .continue ? BackgroundTime() : nil
      defer { extraTime?.end() }
      return try await next(request)
    }
    runners[ticket] = Runner(task: task, policy: policy)
    return await withTaskCancellationHandler {
      await task.result
    } onCancel: {
      task.cancel()
    }
  }

  private func waitForTurn(_ ticket: Int, policy: BackgroundPolicy) async throws {
    try Task.checkCancellation()
    try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { turn in
        // A requeued request goes back to its old place.
        let place = (waiters.lastIndex { $0.ticket < ticket } ?? -1) + 1
        waiters.insert(Waiter(ticket: ticket, policy: policy, turn: turn), at: place)
        startWaiters()
      }
    } onCancel: {
      Task { await withdraw(ticket) }
    }
  }

  private func withdraw(_ ticket: Int) {
    guard let place = waiters.firstIndex(where: { $0.ticket == ticket }) else { return }
    waiters.remove(at: place).turn.resume(throwing: CancellationError())
  }

  private func startWaiters() {
    while !isSuspended, isOnline, runners.count < limit,
      let place = waiters.firstIndex(where: { phase == .foreground || $0.policy != .requeue })
    {
      let waiter = waiters.remove(at: place)
      runners[waiter.ticket] = Runner(policy: waiter.policy)
      waiter.turn.resume()
    }
    guard announcedCount != runners.count else { return }
    announcedCount = runners.count
    for observer in observers.values { observer.yield(announcedCount) }
  }

  private func cancelWaiters(where isCancelled: (Waiter) -> Bool) {
    for waiter in waiters where isCancelled(waiter) {
      waiter.turn.resume(throwing: CancellationError())
    }
    waiters.removeAll(where: isCancelled)
  }

  private func stop(_ ticket: Int, by policy: BackgroundPolicy) {
    runners[ticket]?.stoppedBy = policy
    runners[ticket]?.task?.cancel()
  }

  private func add(_ observer: AsyncStream<Int>.Continuation) {
    let id = UUID()
    observer.onTermination = { [weak self] _ in Task { await self?.removeObserver(id) } }
    if case .terminated = observer.yield(announcedCount) { return }
    observers[id] = observer
  }

  private func removeObserver(_ id: UUID) { observers[id] = nil }

  deinit {
    for observer in observers.values { observer.finish() }
  }
}
