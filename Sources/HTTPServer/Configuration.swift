import Foundation
import RestRouting

extension Server {
  package struct Configuration: Sendable {
    /// An IPv4 or IPv6 address, or a name such as `localhost`.
    package var host: String
    /// 0 lets the system choose.
    package var port: Int
    package var tls: TLS?
    package var limits: Limits
    /// How many threads serve sockets and run handlers.
    package var threads = min(ProcessInfo.processInfo.activeProcessorCount, 8)
    /// Sent instead of a reply for which there is no room.
    package var overloadResponse = Response(status: 503, headers: ["Retry-After": "1"])
    /// Where the server keeps its own figures up to date.
    package var gauges = Gauges()

    package init(
      host: String = "127.0.0.1", port: Int = 0, tls: TLS? = nil, limits: Limits = Limits()
    ) {
      self.host = host
      self.port = port
      self.tls = tls
      self.limits = limits
    }
  }

  /// A certificate chain and its unencrypted key, each as the text of a PEM file.
  package struct TLS: Sendable {
    package var certificate: String
    package var key: String

    package init(certificate: String, key: String) {
      self.certificate = certificate
      self.key = key
    }
  }

  package struct Limits: Sendable {
    /// Open connections. At the limit, idle ones are closed to make room, or else old GETs.
    package var connections = 10_000
    /// The bytes of request bodies that all running handlers may hold together.
    package var bufferedBodyBytes = 256 << 20
    /// The bytes of replies that clients may leave unread. Past half of it the slowest readers are
    /// dropped, and past all of it a GET with a large reply is refused.
    package var unreadReplyBytes = 256 << 20
    /// How long a connection may go without reading or writing, unless it waits for a handler.
    package var idleTimeout = Duration.seconds(60)
    /// How long a request's headers may take in all.
    package var headerTimeout = Duration.seconds(20)
    /// How far a request's body may fall behind `minimumBodyBytesPerSecond`.
    package var bodyTimeout = Duration.seconds(30)
    package var minimumBodyBytesPerSecond = 500
    /// How long an unwanted body is read and thrown away, so that its sender gets to see the reply.
    package var drainTimeout = Duration.seconds(30)
    /// A client that has closed its sending side may have left or may be waiting. Its request is
    /// cancelled once it has had nothing to send for this long.
    package var halfCloseGrace = Duration.seconds(3)

    package init() {}
  }
}
