import Foundation
import HTTPServer
import TestSupport

extension Server {
  static func start(
    limits: Limits = Limits(), threads: Int = 3,
    handler: @escaping @Sendable (Request) async -> Response
  ) throws -> Server {
    var configuration = Configuration(limits: limits)
    configuration.threads = threads
    return try Server(configuration: configuration, handler: handler)
  }

  /// Connects, and sends `text` if there is any.
  func connect(sending text: String = "") async throws -> RawConnection {
    let connection = try await RawConnection(port: port)
    try await connection.send(text)
    return connection
  }
}

extension Server.Limits {
  static func with(_ adjust: (inout Self) -> Void) -> Self {
    var limits = Self()
    adjust(&limits)
    return limits
  }
}

extension Response {
  init(status: Int = 200, text: String) {
    self.init(status: status, body: .bytes(Array(text.utf8)))
  }
}

let get = "GET / HTTP/1.1\r\nHost: a\r\n\r\n"

func post(_ headers: String...) -> String {
  "POST / HTTP/1.1\r\nHost: a\r\n" + headers.map { $0 + "\r\n" }.joined() + "\r\n"
}

/// A handler that answers with the body, or with why it could not be read.
func echo(limit: Int, after delay: Duration = .zero) -> @Sendable (Request) async -> Response {
  { request in
    if delay > .zero { try? await Task.sleep(for: delay) }
    do {
      return Response(body: .bytes(try await request.body(limit: limit)))
    } catch {
      return Response(status: 400, text: "\(error)")
    }
  }
}

/// Counts events across tasks. Unchecked because `lock` guards `count`.
final class Counter: @unchecked Sendable {
  private let lock = NSLock()
  private var count = 0

  var value: Int { lock.withLock { count } }

  func add() {
    lock.withLock { count += 1 }
  }
}

extension RawConnection {
  /// Waits for the server to end the connection, whether by closing or by resetting it.
  func waitUntilDropped() async throws {
    do { _ = try await readToEnd() } catch Failure.system(ECONNRESET) {}
  }
}
