/// A place in a stream of text. It counts lines, and asks for more input only when it must.
final class Cursor {
  /// The most bytes in one row, line or JSON record.
  static let recordLimit = 2 << 20

  struct Line {
    /// UTF-8, with the line ending.
    let bytes: [UInt8]
    /// False if the line goes on past the limit asked for.
    let isWhole: Bool

    var text: String { String(decoding: bytes, as: UTF8.self) }
  }

  var line: Int { lines.line }
  private var lines: LineCount
  private let stream: ByteStream
  private var buffer: [UInt8] = []
  private var position = 0
  private var attempts = 0

  init(_ stream: ByteStream, line: Int = 1) {
    self.stream = stream
    lines = LineCount(line: line)
  }

  func peek() throws -> UInt8? {
    try position < buffer.count || fill() ? buffer[position] : nil
  }

  @discardableResult
  func next() throws -> UInt8? {
    guard let byte = try peek() else { return nil }
    position += 1
    lines.pass(byte)
    return byte
  }

  func skip(while matches: (UInt8) -> Bool) throws {
    while let byte = try peek(), matches(byte) { try next() }
  }

  /// Reads up to the next CR or LF. The LF of a CRLF comes as a line of its own, because waiting
  /// for it could hold back a line from a pipe.
  func readLine(limit: Int = recordLimit) throws -> Line? {
    guard try peek() != nil else { return nil }
    var length = 0
    var isWhole = true
    while true {
      let end = buffer[(position + length)...].firstIndex(where: \.endsLine)
      length = (end ?? buffer.count) - position
      isWhole = length <= limit
      guard end == nil, isWhole, try fill() else { break }
    }
    length = min(length, limit)
    let start = position
    position += length
    if length > 0 { lines.pass(buffer[start]) }
    let hasEnding = isWhole && position < buffer.count
    if hasEnding { try next() }
    return Line(bytes: Array(buffer[start..<position]), isWhole: isWhole)
  }

  func skipLine() throws {
    try skip { !$0.endsLine }
  }

  /// Gives up what is left, for a reader that counts its own lines.
  func readChunk() throws -> [UInt8]? {
    guard try peek() != nil else { return nil }
    defer { position = buffer.count }
    return Array(buffer[position...])
  }

  /// Runs `read`, and goes back to here if it gives nil.
  func attempt<Result>(_ read: () throws -> Result?) rethrows -> Result? {
    if position > ByteStream.chunkSize, position > buffer.count / 2 { discardWhatWasRead() }
    let start = (position, lines)
    attempts += 1
    defer { attempts -= 1 }
    let result = try read()
    if result == nil { (position, lines) = start }
    return result
  }

  /// Runs `read`, and goes back to here.
  func lookAhead<Result>(_ read: () throws -> Result?) rethrows -> Result? {
    var result: Result?
    _ = try attempt { () -> Bool? in
      result = try read()
      return nil
    }
    return result
  }

  private func fill() throws -> Bool {
    guard let chunk = try stream.next() else { return false }
    discardWhatWasRead()
    buffer += chunk
    return true
  }

  private func discardWhatWasRead() {
    guard attempts == 0 else { return }
    buffer.removeFirst(position)
    position = 0
  }
}

/// Counts lines that end in LF, CR or both.
struct LineCount {
  private(set) var line: Int
  private var isAfterReturn = false

  init(line: Int = 1) {
    self.line = line
  }

  mutating func pass(_ byte: UInt8) {
    if byte == .return || (byte == .newline && !isAfterReturn) { line += 1 }
    isAfterReturn = byte == .return
  }
}

extension UInt8 {
  static let newline = UInt8(ascii: "\n")
  static let `return` = UInt8(ascii: "\r")
  static let quote = UInt8(ascii: "\"")

  var endsLine: Bool { self == .newline || self == .return }
  var isSpace: Bool { self == 0x20 || (0x09...0x0D).contains(self) }
  var isDecimalDigit: Bool { (0x30...0x39).contains(self) }
  var scalar: Unicode.Scalar { Unicode.Scalar(self) }
}
