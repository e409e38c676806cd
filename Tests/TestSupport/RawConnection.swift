import Foundation

/// A TCP connection to a test's own server, for sending literal bytes and reading HTTP replies.
///
/// It waits by sleeping, so it never blocks a thread. Use each connection from one task at a time.
package actor RawConnection {
  package struct Reply: Sendable {
    package var status: Int
    /// By lower-case name.
    package var headers: [String: String]
    package var body: [UInt8] = []

    package var text: String { String(decoding: body, as: UTF8.self) }
  }

  package enum Failure: Error, Equatable {
    /// The server closed the connection in good order.
    case closed
    case timedOut
    case malformed(String)
    /// The `errno` of a call, such as `ECONNRESET`.
    case system(Int32)
  }

  private var descriptor: Int32
  private var buffer: ArraySlice<UInt8> = []
  private let timeout: Duration

  /// Connects to a port of 127.0.0.1. `timeout` bounds each wait for the server.
  package init(port: Int, timeout: Duration = .seconds(60)) async throws {
    self.timeout = timeout
    let type = SOCK_STREAM.rawValue | SOCK_NONBLOCK.rawValue | SOCK_CLOEXEC.rawValue
    descriptor = socket(AF_INET, Int32(type), 0)
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_port = UInt16(port).bigEndian
    address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
    let generic = unsafeBitCast(address, to: sockaddr.self)
    _ = try await retrying {
      var generic = generic
      return Int(connect(descriptor, &generic, socklen_t(MemoryLayout<sockaddr>.size)))
    }
  }

  deinit {
    Foundation.close(descriptor)
  }

  package func close() {
    Foundation.close(descriptor)
    descriptor = -1
  }

  /// Tells the server that nothing more will be sent, while still listening.
  package func halfClose() {
    shutdown(descriptor, Int32(SHUT_WR))
  }

  package func send(_ text: String) async throws {
    try await send(Array(text.utf8))
  }

  package func send(_ bytes: [UInt8]) async throws {
    var rest = bytes[...]
    while !rest.isEmpty {
      let count = try await retrying {
        rest.withUnsafeBytes {
          Foundation.send(descriptor, $0.baseAddress, $0.count, Int32(MSG_NOSIGNAL))
        }
      }
      rest = rest.dropFirst(count)
    }
  }

  /// Sends a well-formed request, with `Host` and `Content-Length`, and reads its reply.
  package func request(
    _ method: String, _ target: String, headers: [String: String] = [:], body: [UInt8] = []
  ) async throws -> Reply {
    var headers = headers.merging(["Host": "localhost"]) { given, _ in given }
    if !body.isEmpty { headers["Content-Length"] = String(body.count) }
    let lines = headers.map { "\($0.key): \($0.value)\r\n" }.joined()
    try await send("\(method) \(target) HTTP/1.1\r\n\(lines)\r\n".utf8 + body)
    return try await method == "HEAD" ? readHead() : readReply()
  }

  /// Reads a status line and headers, and leaves the body.
  package func readHead() async throws -> Reply {
    let line = try await readLine()
    guard line.hasPrefix("HTTP/1."), let status = Int(line.dropFirst(9).prefix(3)) else {
      throw Failure.malformed(line)
    }
    var reply = Reply(status: status, headers: [:])
    while case let line = try await readLine(), !line.isEmpty {
      let name = line.prefix { $0 != ":" }
      reply.headers[name.lowercased()] = String(line.dropFirst(name.count + 1).drop { $0 == " " })
    }
    return reply
  }

  /// Reads a whole reply, however its body is framed.
  package func readReply() async throws -> Reply {
    var reply = try await readHead()
    if reply.status < 200 || reply.status == 204 || reply.status == 304 { return reply }
    if reply.headers["transfer-encoding"] == "chunked" {
      while let chunk = try await readChunk() { reply.body += chunk }
    } else if let length = reply.headers["content-length"].flatMap({ Int($0) }) {
      reply.body = try await read(length)
    } else {
      reply.body = try await readToEnd()
    }
    return reply
  }

  /// The next chunk of a chunked body, or nil at its proper end.
  package func readChunk() async throws -> [UInt8]? {
    let line = try await readLine()
    guard let size = Int(line, radix: 16) else { throw Failure.malformed(line) }
    let chunk = try await read(size)
    _ = try await readLine()
    return size == 0 ? nil : chunk
  }

  /// Everything until the server closes the connection.
  package func readToEnd() async throws -> [UInt8] {
    do {
      while true { try await fill() }
    } catch Failure.closed {
      return try await read(buffer.count)
    }
  }

  private func readLine() async throws -> String {
    while true {
      if let end = buffer.firstIndex(of: UInt8(ascii: "\n")) {
        let line = try await read(end - buffer.startIndex + 1)
        return String(decoding: line.dropLast(2), as: UTF8.self)
      }
      try await fill()
    }
  }

  private func read(_ count: Int) async throws -> [UInt8] {
    while buffer.count < count { try await fill() }
    defer { buffer = buffer.count == count ? [] : buffer.dropFirst(count) }
    return Array(buffer.prefix(count))
  }

  private func fill() async throws {
    var piece = [UInt8](repeating: 0, count: 16_384)
    let count = try await retrying { recv(descriptor, &piece, piece.count, 0) }
    guard count > 0 else { throw Failure.closed }
    buffer += piece[..<count]
  }

  /// Repeats a system call for as long as it would block.
  private func retrying(_ call: () -> Int) async throws -> Int {
    let deadline = ContinuousClock.now + timeout
    var pause = Duration.microseconds(200)
    while true {
      let result = call()
      let code = errno
      if result >= 0 { return result }
      guard [EAGAIN, EINPROGRESS, EALREADY, EINTR].contains(code) else {
        throw Failure.system(code)
      }
      guard .now < deadline else { throw Failure.timedOut }
      guard code != EINPROGRESS else { continue }
      try await Task.sleep(for: pause)
      pause = min(pause * 2, .milliseconds(20))
    }
  }
}
