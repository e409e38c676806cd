// One load generator for every server, so that none gains from a better client.
//
// Usage: load http|redis|postgres PORT CONNECTIONS SECONDS REQUESTS-FILE GREETINGS FIRST-SECOND
// The file holds requests, each after its 32-bit length. Every connection first sends the leading
// GREETINGS of them. A run of @ becomes a time that is a second later in each request.
// Prints the number of replies, the seconds taken and the 99th percentile in milliseconds.
import Foundation

typealias Bytes = UnsafeMutableRawBufferPointer

func fail(_ reason: String) -> Never {
  FileHandle.standardError.write(Data("load: \(reason)\n".utf8))
  exit(1)
}

/// Finds where a reply ends, and fails on one that reports an error.
struct Framing {
  let wire: String
  private var offset = 0
  private var itemsLeft: Int?

  init(wire: String) {
    self.wire = wire
  }

  mutating func isWhole(_ bytes: Bytes) -> Bool {
    switch wire {
    case "http": http(bytes)
    case "redis": redis(bytes)
    default: postgres(bytes)
    }
  }

  private mutating func http(_ bytes: Bytes) -> Bool {
    if offset == 0 {
      guard let body = find("\r\n\r\n", in: bytes) else { return false }
      let head = Bytes(rebasing: bytes[..<body])
      guard head.starts(with: "HTTP/1.1 200".utf8), var digits = find("Content-Length: ", in: head)
      else { fail(String(decoding: bytes.prefix(500), as: UTF8.self)) }
      offset = body + (number(in: head, at: &digits) ?? 0)
    }
    return bytes.count >= offset
  }

  private mutating func redis(_ bytes: Bytes) -> Bool {
    if bytes[0] != UInt8(ascii: "*") { fail(String(decoding: bytes, as: UTF8.self)) }
    while itemsLeft != 0 {
      var next = offset + 1
      guard let count = number(in: bytes, at: &next) else { return false }
      offset = itemsLeft == nil ? next : next + count + 2
      itemsLeft = itemsLeft.map { $0 - 1 } ?? count
    }
    return bytes.count >= offset
  }

  private mutating func postgres(_ bytes: Bytes) -> Bool {
    while offset + 5 <= bytes.count {
      let length = Int(bytes.loadUnaligned(fromByteOffset: offset + 1, as: Int32.self).bigEndian)
      if bytes[offset] == UInt8(ascii: "E") { fail(String(decoding: bytes, as: UTF8.self)) }
      if bytes[offset] == UInt8(ascii: "Z") { return bytes.count > offset + length }
      offset += 1 + length
    }
    return false
  }

  /// The index just past `text`.
  private func find(_ text: StaticString, in bytes: Bytes) -> Int? {
    guard let base = bytes.baseAddress else { return nil }
    let (first, length) = (text.utf8Start.pointee, text.utf8CodeUnitCount)
    let start = (0..<max(0, bytes.count - length + 1)).first {
      bytes[$0] == first && memcmp(base + $0, text.utf8Start, length) == 0
    }
    return start.map { $0 + length }
  }

  /// Reads digits up to a line's end, and moves past that.
  private func number(in bytes: Bytes, at index: inout Int) -> Int? {
    var value = 0
    while index + 1 < bytes.count {
      defer { index += bytes[index] == UInt8(ascii: "\r") ? 2 : 1 }
      if bytes[index] == UInt8(ascii: "\r") { return value }
      value = 10 * value + Int(bytes[index] - UInt8(ascii: "0"))
    }
    return nil
  }
}

struct Request {
  private static let timeLength = "2026-01-01T00:00:00Z".count

  private var bytes: [UInt8]
  private let times: [Int]

  static func all(in file: Data) -> [Request] {
    var requests: [Request] = []
    var rest = file
    while !rest.isEmpty {
      let length = Int(rest.withUnsafeBytes { $0.loadUnaligned(as: Int32.self) })
      let bytes = Array(rest.dropFirst(4).prefix(length))
      let marker = Array(repeating: UInt8(ascii: "@"), count: timeLength)
      let times = bytes.indices.filter { bytes[$0...].starts(with: marker) }
      requests.append(Request(bytes: bytes, times: times))
      rest = rest.dropFirst(4 + length)
    }
    return requests
  }

  mutating func stamped(second: Int) -> [UInt8] {
    guard !times.isEmpty else { return bytes }
    let time = Array(Date(timeIntervalSince1970: Double(second)).formatted(.iso8601).utf8)
    for start in times { bytes.replaceSubrange(start..<start + Self.timeLength, with: time) }
    return bytes
  }
}

final class Connection {
  let socket = Glibc.socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
  private(set) var sentAt = ContinuousClock.now
  private let buffer = Bytes.allocate(byteCount: 4 << 20, alignment: 8)
  private var filled = 0
  private var framing: Framing

  init(wire: String, port: UInt16) {
    framing = Framing(wire: wire)
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_port = port.bigEndian
    address.sin_addr.s_addr = INADDR_LOOPBACK.bigEndian
    var generic = unsafeBitCast(address, to: sockaddr.self)
    var yes: Int32 = 1
    setsockopt(socket, Int32(IPPROTO_TCP), TCP_NODELAY, &yes, 4)
    if connect(socket, &generic, socklen_t(MemoryLayout<sockaddr>.size)) != 0 { fail("no server") }
  }

  func send(_ bytes: [UInt8]) {
    (filled, framing, sentAt) = (0, Framing(wire: framing.wire), .now)
    if write(socket, bytes, bytes.count) != bytes.count { fail("a request was cut short") }
  }

  /// Reads once, and says whether the reply is now whole.
  func receive() -> Bool {
    let count = read(socket, buffer.baseAddress?.advanced(by: filled), buffer.count - filled)
    if count <= 0 { fail("the server closed a connection") }
    filled += count
    return framing.isWhole(Bytes(rebasing: buffer[..<filled]))
  }
}

func run(_ words: [String]) throws {
  guard words.count == 8, let port = UInt16(words[2]), let width = Int(words[3]),
    let seconds = Double(words[4]), let greetings = Int(words[6]), let firstSecond = Int(words[7])
  else { fail("wrong arguments") }
  var requests = Request.all(in: try Data(contentsOf: URL(filePath: words[5])))
  let connections = (0..<width).map { _ in Connection(wire: words[1], port: port) }
  for connection in connections {
    for index in 0..<greetings {
      connection.send(requests[index].stamped(second: 0))
      while !connection.receive() {}
    }
  }
  requests.removeFirst(greetings)

  var sent = 0
  func sendNext(on connection: Connection) {
    connection.send(requests[sent % requests.count].stamped(second: firstSecond + sent))
    sent += 1
  }
  var watched = connections.map { pollfd(fd: $0.socket, events: Int16(POLLIN), revents: 0) }
  var latencies: [Duration] = []
  let start = ContinuousClock.now
  connections.forEach(sendNext)
  while latencies.count < sent {
    if poll(&watched, nfds_t(width), 60_000) <= 0 { fail("no reply within a minute") }
    for (entry, connection) in zip(watched, connections) where entry.revents != 0 {
      guard connection.receive() else { continue }
      let now = ContinuousClock.now
      latencies.append(now - connection.sentAt)
      if now - start < .seconds(seconds) { sendNext(on: connection) }
    }
  }
  let elapsed = (ContinuousClock.now - start) / .seconds(1)
  print(sent, elapsed, latencies.sorted()[sent * 99 / 100] / .milliseconds(1))
}

try run(CommandLine.arguments)
