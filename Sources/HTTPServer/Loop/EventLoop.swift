import Foundation

/// A moment, as the time since its loop began. The layout of a clock's `Instant` is known only at
/// run time, which slows all that holds one.
typealias Uptime = Duration

/// A thread that serves its share of the sockets and runs their handlers.
///
/// Unchecked because its variables are touched only on ``executor``.
final class EventLoop: @unchecked Sendable {
  private static let sweepMilliseconds: Int32 = 250
  /// Replies are sent once this much is ready. Less takes more turns, and more leaves the
  /// processor's cache first.
  private static let bytesPerTurn = 256 << 10
  /// A reply of this size is sent however much others have left unread.
  private static let smallReply = 16 << 10

  private static let threadKey = {
    var key = pthread_key_t()
    pthread_key_create(&key, nil)
    return key
  }()

  /// The one that runs on the calling thread. Asking each loop in turn would retain it, and so take
  /// its memory from the cache of its own core.
  static var current: EventLoop? { pthread_getspecific(threadKey)?.borrowed(as: EventLoop.self) }

  /// What the loops of one server have in common.
  struct Common {
    let configuration: Server.Configuration
    let acceptor: Acceptor
    let budget: BodyBudget
    let handler: @Sendable (Request) async -> Response
  }

  let executor = LoopExecutor()
  let common: Common
  let limits: Server.Limits
  let number: Int
  private let drain: Drain
  private var daemon: Daemon?

  private var peers: [OpaquePointer: Peer] = [:]
  private let start = ContinuousClock.now
  /// The time at the start of this turn.
  private(set) var now = Uptime.zero
  private var uptime: Uptime { .now - start }
  var runningHandlers = 0
  var unreadReplyBytes = 0
  /// Those of the other loops, at the start of this turn.
  private var unreadElsewhere = 0
  /// The requests that were parked in this turn.
  var parkedCount = 0
  private let waits = Waits()
  private var hasProgressed = false
  private var hasQueuedReply = false
  private var isAdding = false
  private var nextSweep = Uptime.zero
  private var fullSweeps = 0
  private var reported = (connections: 0, unreadReplyBytes: 0)
  private var stopDeadline: Uptime?

  init(number: Int, common: Common) throws(ServerError) {
    limits = common.configuration.limits
    self.number = number
    self.common = common
    drain = Drain(capacity: common.acceptor.limit / 8 / common.configuration.threads + 1)
    daemon = try Daemon(tls: common.configuration.tls, loop: self)
  }

  var isStopping: Bool { stopDeadline != nil }
  private var serverUnreadReplyBytes: Int { unreadReplyBytes + unreadElsewhere }

  /// Parked requests are visited on every turn, and they hide from the loop that libmicrohttpd has
  /// work in hand. Callbacks reveal such work, except for the sending of TLS records.
  var hasRoomToPark: Bool { parkedCount < 256 && common.configuration.tls == nil }

  /// Set while clients leave too much unread.
  var replyLimit: Int? { serverUnreadReplyBytes > limits.unreadReplyBytes ? Self.smallReply : nil }

  /// Records that a connection may be able to take another step without its socket stirring.
  func noteProgress() {
    hasProgressed = true
  }

  /// libmicrohttpd sends a reply on its next run, which then does not wait for other handlers.
  func noteQueuedReply() {
    hasQueuedReply = true
  }

  func count(_ shedding: Server.Shedding) {
    common.configuration.gauges.update { $0.shed[shedding, default: 0] += 1 }
  }

  func run() {
    guard let daemon else { return }
    executor.adoptCurrentThread()
    pthread_setspecific(Self.threadKey, Unmanaged.passUnretained(self).toOpaque())
    defer { pthread_setspecific(Self.threadKey, nil) }
    while true {
      now = uptime
      report()
      let enough = unreadReplyBytes + Self.bytesPerTurn
      executor.runQueued { unreadReplyBytes > enough }
      repeat {
        (hasProgressed, hasQueuedReply, parkedCount) = (false, false, 0)
        daemon.run()
      } while hasQueuedReply
      drain.discardInput()
      if now >= nextSweep { sweep() }
      if isFinished { break }
      sleep(watching: daemon)
    }
    for peer in peers.values where peer.isServing { peer.disconnect() }
    self.daemon.take()?.stop()
    drain.closeAll()
    waits.endAll()
    executor.retire()
  }

  func opened(_ connection: OpaquePointer) -> Peer {
    let peer = Peer(connection: connection, loop: self)
    peers[connection] = peer
    return peer
  }

  func closed(_ connection: OpaquePointer) {
    guard let peer = peers.removeValue(forKey: connection) else { return }
    peer.endExchange()
    peer.idleTask.take()?.waiter.resume(returning: nil)
    if peer.expectsMoreInput || peer.socket.hasUnreadInput {
      drain.adopt(peer.socket, until: now + limits.drainTimeout)
    }
    if !isAdding { common.acceptor.release(from: number) }
  }

  private var isFinished: Bool {
    guard let stopDeadline else { return false }
    return now >= stopDeadline || runningHandlers == 0 && !peers.values.contains(where: \.isServing)
  }

  /// Sleeps until there is something to do. With work in hand it only looks at its tasks' sockets.
  private func sleep(watching daemon: Daemon) {
    let limit = parkedCount > 0 ? 1 : min(daemon.patienceMilliseconds, Self.sweepMilliseconds)
    // A task whose lull has ended may wait for another at once.
    while waits.endLulls(at: now, isIdle: { !hasProgressed && limit > 0 && executor.isIdle }) {}
    let sleeps = !hasProgressed && limit > 0 && executor.beginSleepIfIdle()
    waits.noteWork(uptime - now)
    let ready = waits.poll(
      sleeps ? [daemon.descriptor, drain.descriptor, executor.alarm] : [],
      milliseconds: sleeps ? limit : 0)
    if sleeps { executor.endSleep(didAlarmRing: ready.contains(executor.alarm)) }
    waits.endWatches(ready: ready, at: now)
  }

  private func sweep() {
    nextSweep = now + .milliseconds(Self.sweepMilliseconds)
    drain.closeExpired(at: now)
    fullSweeps = common.acceptor.isFull ? fullSweeps + 1 : 0
    let share = Double(unreadReplyBytes) / Double(max(1, serverUnreadReplyBytes))
    Sweep(
      peers: Array(peers.values), limits: limits, shareOfUnread: share, fullSweeps: fullSweeps,
      now: now, count: count
    ).run()
  }

  /// Brings this loop's part of the server's figures up to date.
  private func report() {
    common.configuration.gauges.update {
      $0.connections += peers.count - reported.connections
      $0.unreadReplyBytes += unreadReplyBytes - reported.unreadReplyBytes
      unreadElsewhere = $0.unreadReplyBytes - unreadReplyBytes
    }
    reported = (peers.count, unreadReplyBytes)
  }
}

// MARK: - For any thread

extension EventLoop {
  func serve(_ socket: Socket) {
    executor.perform { [self] in
      guard let daemon else { return socket.close() }
      // A failure may or may not be reported as a closed connection too.
      isAdding = true
      if !daemon.add(socket) { common.acceptor.release(from: number) }
      isAdding = false
    }
  }

  /// Returns whether the event came in time.
  func wait(for event: Wait.Event, within timeout: Duration) async -> Bool {
    await withCheckedContinuation { waiter in
      let wait = Wait(event: event, deadline: uptime + timeout, waiter: waiter)
      executor.perform { [self] in
        if daemon == nil { waiter.resume(returning: false) } else { waits.add(wait) }
      }
    }
  }

  func stop(grace: Duration) {
    executor.perform { [self] in stopDeadline = min(stopDeadline ?? now + grace, now + grace) }
  }
}
