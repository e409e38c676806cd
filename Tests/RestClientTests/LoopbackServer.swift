import Foundation
import RestClient

/// An HTTP server on 127.0.0.1 that answers from a script, with a thread for each connection.
final class LoopbackServer: Sendable {
  struct Request {
    let line: String
    let headers: HTTPHeaders
    var body = Data()

    var target: String { String(line.split(separator: " ")[1]) }
  }

  enum Reply {
    case answer(Int, _ body: String = "", _ headers: HTTPHeaders = [:])
    /// Sends these bytes and closes the connection.
    case raw(String)
    /// Starts an answer and never ends it, sending a byte now and then.
    case trickle
    /// Sends nothing until the client leaves.
    case silence
    /// Sends what the closure writes, which fails once the client has left, and then closes.
    case writing((_ write: (String) -> Bool) -> Void)
  }

  let url: URL
  let requests = Recorder<Request>()
  /// One entry for each connection that has ended.
  let closures = Recorder<Void>()
  private let listener: Int32

  init(script: @escaping @Sendable (Request) -> Reply) throws {
    let (listener, url) = try Self.bindPort()
    (self.listener, self.url) = (listener, url)
    listen(listener, 128)
    Thread.detachNewThread { [requests, closures] in
      while case let connection = accept(listener, nil, nil), connection >= 0 {
        Thread.detachNewThread {
          while let request = Self.readRequest(from: connection) {
            requests.add(request)
            let isLast = request.headers["Connection"] == "close"
            guard Self.send(script(request), to: connection, isLast: isLast), !isLast else { break }
          }
          close(connection)
          closures.add(())
        }
      }
      close(listener)
    }
  }

  deinit { shutdown(listener, Int32(SHUT_RDWR)) }

  /// A socket that holds a free port, and refuses connections until it listens.
  static func bindPort() throws -> (socket: Int32, url: URL) {
    let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0)
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
    var size = socklen_t(MemoryLayout<sockaddr_in>.size)
    let isBound = withUnsafeMutablePointer(to: &address) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        bind(descriptor, $0, size) == 0 && getsockname(descriptor, $0, &size) == 0
      }
    }
    guard isBound else { throw POSIXError(.EADDRNOTAVAIL) }
    return (descriptor, URL(string: "http://127.0.0.1:\(address.sin_port.bigEndian)")!)
  }

  private static func readRequest(from connection: Int32) -> Request? {
    func receive(_ count: Int) -> Data? {
      var bytes = [UInt8](repeating: 0, count: count)
      return count == 0 || recv(connection, &bytes, count, Int32(MSG_WAITALL)) == count
        ? Data(bytes) : nil
    }
    var head = Data()
    while head.suffix(4) != Data("\r\n\r\n".utf8) {
      guard let byte = receive(1) else { return nil }
      head += byte
    }
    let lines = String(decoding: head, as: UTF8.self).split(separator: "\r\n")
    var headers: HTTPHeaders = [:]
    for line in lines.dropFirst() {
      let name = line.prefix { $0 != ":" }
      headers.append(String(name), String(line.dropFirst(name.count + 2)))
    }
    if headers["Expect"] != nil { write("HTTP/1.1 100 Continue\r\n\r\n", to: connection) }
    return receive(Int(headers["Content-Length"] ?? "") ?? 0).map {
      Request(line: String(lines[0]), headers: headers, body: $0)
    }
  }

  /// Returns whether the connection stays open.
  private static func send(_ reply: Reply, to connection: Int32, isLast: Bool) -> Bool {
    switch reply {
    case .answer(let status, let body, var headers):
      if isLast { headers["Connection"] = "close" }
      let fields = headers.fields.map { "\($0.name): \($0.value)\r\n" }.joined()
      return write(
        "HTTP/1.1 \(status) X\r\n\(fields)Content-Length: \(body.utf8.count)\r\n\r\n\(body)",
        to: connection)
    case .raw(let text):
      write(text, to: connection)
      return false
    case .trickle:
      write("HTTP/1.1 200 OK\r\nContent-Length: 100000\r\n\r\n", to: connection)
      while write(" ", to: connection) { usleep(20_000) }
      return false
    case .writing(let script):
      script { write($0, to: connection) }
      return false
    case .silence:
      return true
    }
  }

  @discardableResult
  private static func write(_ text: String, to connection: Int32) -> Bool {
    sendto(connection, text, text.utf8.count, Int32(MSG_NOSIGNAL), nil, 0) == text.utf8.count
  }
}
