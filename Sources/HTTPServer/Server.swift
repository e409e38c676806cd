import Foundation

/// An HTTP/1.1 server, which listens from the moment it is made.
///
/// Each request is a task that starts as soon as the headers are in, and is cancelled if the client
/// goes away. It runs on the thread that serves its socket and many others, which spares most
/// requests any change of thread. So a handler must never block, and must wrap work of more than
/// about a millisecond in ``offloaded(_:)``.
package final class Server: Sendable {
  /// The port in use, which the system chose if the configuration said 0.
  package let port: Int
  private let acceptor: Acceptor
  private let loops: [EventLoop]
  private let threads = DispatchGroup()

  package init(
    configuration: Configuration, handler: @escaping @Sendable (Request) async -> Response
  ) throws {
    let listener = try Socket(listeningOn: configuration.host, port: configuration.port)
    port = listener.localPort
    // A quarter of the descriptors is left for the drains, the database and files.
    let limit = max(1, min(configuration.limits.connections, Socket.raiseDescriptorLimit() / 4 * 3))
    acceptor = Acceptor(listener: listener, loops: configuration.threads, limit: limit)
    let common = EventLoop.Common(
      configuration: configuration, acceptor: acceptor,
      budget: BodyBudget(bytes: configuration.limits.bufferedBodyBytes), handler: handler)
    loops = try (0..<configuration.threads).map { try EventLoop(number: $0, common: common) }
    for loop in loops { startThread(loop.run) }
    startThread { [acceptor, loops] in acceptor.run { loops[$1].serve($0) } }
  }

  deinit {
    beginStopping(grace: .zero)
  }

  /// The number of the handlers' thread that calls it, and nil on any other.
  package var currentThread: @Sendable () -> Int? {
    { EventLoop.current?.number }
  }

  /// Waits on a handlers' thread until a socket is readable. False after the time given, or once
  /// the server has stopped. Holding it does not keep the server running.
  package var inputWait: @Sendable (Int32, Duration) async -> Bool {
    { [loops] socket, timeout in
      await (EventLoop.current ?? loops[0]).wait(for: .input(socket: socket), within: timeout)
    }
  }

  /// On a handlers' thread, waits until that has nothing else to do, or for the time given.
  package var lull: @Sendable (Duration) async -> Void {
    { _ = await EventLoop.current?.wait(for: .lull, within: $0) }
  }

  /// Refuses new connections and waits for the requests in flight. Any that outlast `grace`, as an
  /// endless stream would, are cancelled and cut off.
  package func stop(grace: Duration) async {
    beginStopping(grace: grace)
    await withCheckedContinuation { continuation in
      threads.notify(queue: .global()) { continuation.resume() }
    }
  }

  private func beginStopping(grace: Duration) {
    for loop in loops { loop.stop(grace: grace) }
    acceptor.stop()
  }

  private func startThread(_ work: @escaping @Sendable () -> Void) {
    threads.enter()
    Thread.detachNewThread { [threads] in
      work()
      threads.leave()
    }
  }
}

/// Why a server could not start, on one line.
package struct ServerError: Error, CustomStringConvertible {
  package let description: String
}

extension Server {
  /// Why the server turned a client away by itself, which no handler gets to see.
  package enum Shedding: String, CaseIterable, Sendable {
    case slowSender = "slow_sender"
    case slowReader = "slow_reader"
    case noRoomForReply = "no_room_for_reply"
    case noRoomForConnection = "no_room_for_connection"
  }

  /// A server's own figures, at most a quarter of a second old.
  ///
  /// Unchecked because `lock` guards `latest`.
  package final class Gauges: @unchecked Sendable {
    package struct Reading: Sendable {
      package var connections = 0
      package var unreadReplyBytes = 0
      package var shed: [Shedding: Int] = [:]
    }

    private let lock = NSLock()
    private var latest = Reading()

    package init() {}

    package var reading: Reading { lock.withLock { latest } }

    func update(_ change: (inout Reading) -> Void) {
      lock.withLock { change(&latest) }
    }
  }
}
