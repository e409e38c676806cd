import Foundation

/// An HTTP/1.1 server, which listens from the moment it is made.
///
/// Each request is a task that starts as soon as the headers are in, and is cancelled if the client
/// goes away. These tasks run on the one thread that serves the sockets, which spares most requests
/// any change of thread. So a handler must never block, and must wrap work of more than about a
/// millisecond in ``offloaded(_:)``.
package final class Server: Sendable {
  /// The port in use, which the system chose if the configuration said 0.
  package let port: Int
  private let loop: EventLoop
  private let thread = DispatchGroup()

  package init(
    configuration: Configuration, handler: @escaping @Sendable (Request) async -> Response
  ) throws {
    let listener = try Socket(listeningOn: configuration.host, port: configuration.port)
    port = listener.localPort
    loop = try EventLoop(listener: listener, configuration: configuration, handler: handler)
    thread.enter()
    Thread.detachNewThread { [loop, thread] in
      loop.run()
      thread.leave()
    }
  }

  deinit {
    loop.stop(grace: .zero)
  }

  /// Refuses new connections and waits for the requests in flight. Any that outlast `grace`, as an
  /// endless stream would, are cancelled and cut off.
  package func stop(grace: Duration) async {
    loop.stop(grace: grace)
    await withCheckedContinuation { continuation in
      thread.notify(queue: .global()) { continuation.resume() }
    }
  }
}

/// Why a server could not start, on one line.
package struct ServerError: Error, CustomStringConvertible {
  package let description: String
}
