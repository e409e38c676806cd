public import Foundation

/// Middleware that runs a limited number of requests at once, first in, first out.
///
/// A request waits for as long as it must, and its timeout starts when its turn comes.
/// Cancelling its task takes it out of the queue. One that later middleware makes on its behalf,
/// such as for a token, runs in its turn.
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

  /// The turns that the current task's request holds, in any queues.
  @TaskLocal private static var turns: [(queue: RequestQueue, ticket: Int)] = []

  private let limit: Int
  private let capacity: Int
  private var isSuspended: Bool
  private var isOnline = true
  private var phase = Phase.foreground
  private var lastTicket = 0
  private var waiters: [Waiter] = []
  private var runners: [Int: Runner] = [:]
  /// Runners that have given up their place while they wait for a credential.
  private var lenders: Set<Int> = []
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
    if Self.turns.contains(where: { $0.queue === self && runners[$0.ticket] != nil }) {
      return try await next(request)
    }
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
      if lenders.remove(ticket) != nil { withdraw(ticket) }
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
      return try await Self.$turns.withValue(Self.turns + [(self, ticket)]) {
        try await next(request)
      }
    }
    runners[ticket] = Runner(task: task, policy: policy)
    return await withTaskCancellationHandler {
      await task.result
    } onCancel: {
      task.cancel()
    }
  }

  /// Lets others pass if `wait` is slow, since it may be waiting for a request further back.
  static func lendingTurns<Value: Sendable>(during wait: @Sendable () async throws -> Value)
    async throws -> Value
  {
    guard !turns.isEmpty else { return try await wait() }
    let lending = Task {
      try await Task.sleep(for: .milliseconds(50))
      for turn in turns { await turn.queue.lend(turn.ticket) }
    }
    let result: Result<Value, any Error>
    do { result = .success(try await wait()) } catch { result = .failure(error) }
    lending.cancel()
    if case .success = await lending.result {
      for turn in turns { try await turn.queue.reclaim(turn.ticket) }
    }
    return try result.get()
  }

  private func lend(_ ticket: Int) {
    if runners[ticket] != nil { lenders.insert(ticket) }
    startWaiters()
  }

  private func reclaim(_ ticket: Int) async throws {
    guard lenders.contains(ticket), !waiters.contains(where: { $0.ticket == ticket }) else {
      return
    }
    try await waitForTurn(ticket, policy: .none)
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

  private var runningCount: Int { runners.count - lenders.count }

  private func startWaiters() {
    while !isSuspended, isOnline, runningCount < limit,
      let place = waiters.firstIndex(where: { phase == .foreground || $0.policy != .requeue })
    {
      let waiter = waiters.remove(at: place)
      if lenders.remove(waiter.ticket) == nil {
        runners[waiter.ticket] = Runner(policy: waiter.policy)
      }
      waiter.turn.resume()
    }
    guard announcedCount != runningCount else { return }
    announcedCount = runningCount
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

/// Asks iOS not to suspend the app until `end()`. Other systems need no asking.
struct BackgroundTime: Sendable {
  private let ended = DispatchSemaphore(value: 0)

  init() {
    #if canImport(UIKit)
      // The time lasts while the block runs. The system calls it once more when time is up.
      ProcessInfo.processInfo.performExpiringActivity(withReason: "Finishing a request") {
        [ended] isExpired in
        if isExpired { ended.signal() } else { ended.wait() }
      }
    #endif
  }

  func end() { ended.signal() }
}
