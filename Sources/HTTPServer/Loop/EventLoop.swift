import Foundation

/// The thread that serves every socket and runs every handler.
///
/// Unchecked because its variables are touched only on ``executor``.
final class EventLoop: @unchecked Sendable {
  private static let sweepMilliseconds: Int32 = 250

  let executor = LoopExecutor()
  let handler: @Sendable (Request) async -> Response
  let limits: Server.Limits
  let budget: BodyBudget
  let overloadResponse: Response
  private let gauges: Server.Gauges
  private let usesTLS: Bool
  private let drain: Drain
  private var daemon: Daemon?

  private(set) var peers: [OpaquePointer: Peer] = [:]
  /// The time at the start of this turn.
  private(set) var now = ContinuousClock.now
  var runningHandlers = 0
  var unreadReplyBytes = 0
  /// The requests that were parked in this turn.
  var parkedCount = 0
  private var hasProgressed = false
  private var nextSweep = ContinuousClock.now
  private var stopDeadline: ContinuousClock.Instant?

  init(
    listener: Socket, configuration: Server.Configuration,
    handler: @escaping @Sendable (Request) async -> Response
  ) throws(ServerError) {
    var limits = configuration.limits
    // A quarter of the descriptors is left for the drain, the database and files.
    limits.connections = max(1, min(limits.connections, Socket.raiseDescriptorLimit() / 4 * 3))
    self.limits = limits
    self.handler = handler
    overloadResponse = configuration.overloadResponse
    gauges = configuration.gauges
    budget = BodyBudget(bytes: limits.bufferedBodyBytes)
    usesTLS = configuration.tls != nil
    drain = Drain(capacity: limits.connections / 8 + 1)
    daemon = try Daemon(listener: listener, tls: configuration.tls, loop: self)
  }

  var isStopping: Bool { stopDeadline != nil }

  /// Parked requests are visited on every turn, and they hide from the loop that libmicrohttpd has
  /// work in hand. Callbacks reveal such work, except for the sending of TLS records.
  var hasRoomToPark: Bool { parkedCount < 256 && !usesTLS }

  /// Records that a connection may be able to take another step without its socket stirring.
  func noteProgress() {
    hasProgressed = true
  }

  func count(_ shedding: Server.Shedding) {
    gauges.update { $0.shed[shedding, default: 0] += 1 }
  }

  func run() {
    guard let daemon else { return }
    executor.adoptCurrentThread()
    Allocator.keepReplyPages()
    while true {
      now = .now
      executor.runQueued()
      (hasProgressed, parkedCount) = (false, 0)
      daemon.run()
      drain.discardInput()
      if now >= nextSweep { sweep() }
      if isFinished { break }
      if !hasProgressed { sleep(watching: daemon) }
    }
    for peer in peers.values where peer.isServing { peer.disconnect() }
    daemon.stop()
    drain.closeAll()
    executor.retire()
  }

  /// May be called from any thread.
  func stop(grace: Duration) {
    executor.perform { [self] in
      if !isStopping { daemon?.stopListening() }
      stopDeadline = min(stopDeadline ?? now + grace, now + grace)
    }
  }

  func opened(_ connection: OpaquePointer) {
    peers[connection] = Peer(connection: connection, loop: self)
  }

  func closed(_ connection: OpaquePointer) {
    guard let peer = peers.removeValue(forKey: connection) else { return }
    peer.endExchange()
    if peer.expectsMoreInput || peer.socket.hasUnreadInput {
      drain.adopt(peer.socket, until: now + limits.drainTimeout)
    }
  }

  private var isFinished: Bool {
    guard let stopDeadline else { return false }
    return now >= stopDeadline || runningHandlers == 0 && !peers.values.contains(where: \.isServing)
  }

  private func sleep(watching daemon: Daemon) {
    let limit = parkedCount > 0 ? 1 : min(daemon.patienceMilliseconds, Self.sweepMilliseconds)
    guard limit > 0 else { return }
    executor.sleepIfIdle {
      var watched = [executor.alarm, daemon.descriptor, drain.descriptor].map {
        pollfd(fd: $0, events: Int16(POLLIN), revents: 0)
      }
      return poll(&watched, nfds_t(watched.count), limit) > 0 && watched[0].revents != 0
    }
  }

  private func sweep() {
    nextSweep = now + .milliseconds(Self.sweepMilliseconds)
    drain.closeExpired(at: now)
    Sweep(peers: Array(peers.values), limits: limits, now: now, count: count).run()
    gauges.update { ($0.connections, $0.unreadReplyBytes) = (peers.count, unreadReplyBytes) }
  }
}
