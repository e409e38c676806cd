import Foundation
import HTTPServer
import RestMapping
import RestRouting

/// One line on standard error for each request or event.
///
/// A request's query is left out: it may hold a key, and says where somebody is. Lines are written
/// from a queue of their own, so that a stuck reader of the log never stalls a request.
///
/// Unchecked because `lock` guards every variable.
package final class Log: @unchecked Sendable {
  package enum Format: String, CaseIterable, Sendable { case text, json }
  package enum Level: String, Sendable { case info, error }

  private let format: Format
  private let queue = DispatchQueue(label: "log")
  private let lock = NSLock()
  private var pending = JSONWriter()
  private var dropped = 0
  private var lastBeginning = (millisecond: 0.0, bytes: [UInt8]())
  private var lastOutage: ContinuousClock.Instant?

  private static let mostPendingBytes = 8 << 20
  private static let longestPath = 500

  package init(format: Format) {
    self.format = format
  }

  package func event(_ message: String, level: Level = .info) {
    line { line in
      guard format == .json else {
        line.raw(" \(level.rawValue) ".utf8)
        return line.raw(message.utf8.map { $0 < 32 || $0 == 127 ? UInt8(ascii: " ") : $0 })
      }
      line.raw(#","level":"\#(level.rawValue)","message":"#.utf8)
      line.string(message)
    }
  }

  /// Logs why requests are getting 503, at most once a second, since every one of them may say so.
  func outage(_ cause: any Error) {
    let now = ContinuousClock.now
    let isDue = lock.withLock {
      if let lastOutage, now < lastOutage + .seconds(1) { return false }
      lastOutage = now
      return true
    }
    if isDue { event("answering 503: \(cause)", level: .error) }
  }

  func request(_ request: Request, status: Int, keyID: Int32?, seconds: Double) {
    let microseconds = Int(seconds * 1_000_000)
    let isJSON = format == .json
    line { line in
      line.raw(isJSON ? #","level":"info","client":""# as StaticString : " info ")
      line.escaped(request.remoteAddress, limit: 100)
      line.raw(isJSON ? #"","method":""# as StaticString : " ")
      line.escaped(request.method.rawValue, limit: 20)
      line.raw(isJSON ? #"","path":""# as StaticString : " ")
      line.escaped(request.target, limit: Self.longestPath)
      line.raw(isJSON ? #"","status":"# as StaticString : " ")
      line.number(status)
      line.raw(isJSON ? #","microseconds":"# as StaticString : " ")
      line.number(microseconds)
      if !isJSON { line.raw("us") }
      guard let keyID else { return }
      line.raw(isJSON ? #","key_id":"# as StaticString : " key_id=")
      line.number(Int(keyID))
    }
  }

  /// Writes what is pending, unless the log's reader is stuck.
  package func flush() {
    let done = DispatchSemaphore(value: 0)
    queue.async {
      self.drain()
      done.signal()
    }
    _ = done.wait(timeout: .now() + 2)
  }

  private func line(_ fill: (inout JSONWriter) -> Void) {
    let now = Date()
    let isFirst = lock.withLock {
      let before = pending.bytes.count
      guard before < Self.mostPendingBytes else {
        dropped += 1
        return false
      }
      pending.bytes += beginning(at: now)
      fill(&pending)
      pending.raw(format == .json ? "}\n" as StaticString : "\n")
      return before == 0
    }
    // Gathering lines for a moment saves a system call on each.
    if isFirst { queue.asyncAfter(deadline: .now() + .milliseconds(20)) { self.drain() } }
  }

  /// Under load many lines share a millisecond, and so their beginning.
  private func beginning(at now: Date) -> [UInt8] {
    let millisecond = (now.timeIntervalSince1970 * 1_000).rounded()
    if millisecond != lastBeginning.millisecond {
      let time = ISO8601.string(from: now)
      lastBeginning = (millisecond, Array((format == .json ? #"{"time":"\#(time)""# : time).utf8))
    }
    return lastBeginning.bytes
  }

  private func drain() {
    let (bytes, lost) = lock.withLock {
      defer { (pending, dropped) = (JSONWriter(), 0) }
      return (pending.bytes, dropped)
    }
    try? FileHandle.standardError.write(contentsOf: bytes)
    if lost > 0 {
      event("\(lost) log lines were dropped while the log was not read", level: .error)
    }
  }
}

extension JSONWriter {
  /// Writes what precedes any `?`, and percent-escapes whatever could end a field, a line or a
  /// JSON string, or steer a terminal.
  fileprivate mutating func escaped(_ text: String, limit: Int) {
    func isPlain(_ byte: UInt8) -> Bool {
      byte > 32 && byte < 127 && byte != UInt8(ascii: "\"") && byte != UInt8(ascii: "\\")
    }
    var text = text
    text.withUTF8 { text in
      let field = UnsafeBufferPointer(
        rebasing: text.prefix(limit).prefix { $0 != UInt8(ascii: "?") })
      guard !field.allSatisfy(isPlain) else { return bytes.append(contentsOf: field) }
      for byte in field {
        if isPlain(byte) {
          bytes.append(byte)
        } else {
          raw("%\(byte < 16 ? "0" : "")\(String(byte, radix: 16, uppercase: true))".utf8)
        }
      }
    }
  }
}
