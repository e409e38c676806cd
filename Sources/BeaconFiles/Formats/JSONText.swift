import BeaconContract
import Foundation
import RestMapping

/// Cuts single values out of a stream of JSON, so that the whole is never in memory.
///
/// It forgives what hand-written files and Python put there: comments, a last comma, `NaN`, and
/// `Infinity`, which becomes text.
struct JSONText {
  let cursor: Cursor

  /// The next character that is neither space nor comment.
  func peek() throws -> Unicode.Scalar? {
    while true {
      try cursor.skip(while: \.isSpace)
      let next = try cursor.peek()?.scalar
      guard next == "/" || next == "#" else { return next }
      try skipComment()
    }
  }

  /// Passes a character if it comes next.
  func take(_ expected: Unicode.Scalar) throws -> Bool {
    guard try peek() == expected else { return false }
    try cursor.next()
    return true
  }

  func damage(expecting expected: String) throws -> DamagedFile {
    let found = try peek().map { String($0).quoted } ?? "the end"
    return DamagedFile(cause: "not JSON: expected \(expected), found \(found)", line: cursor.line)
  }

  /// Reads the next value. One that is too long or damaged gives nil, and is left unread.
  func readValue() throws -> JSONNode? {
    try cursor.attempt { try readSource().flatMap { try? JSONNode(parsing: $0) } }
  }

  func readScalar() throws -> JSONValue {
    if let node = try readValue() { return node.value }
    guard try peek() == "\"" else { throw try damage(expecting: "a value") }
    throw DamagedFile(
      cause: "not JSON: a string is unfinished, wrongly escaped or too long", line: cursor.line)
  }

  private func readSource() throws -> [UInt8]? {
    var (source, depth) = ([UInt8](), 0)
    repeat {
      guard source.count < Cursor.recordLimit, let next = try peek() else { return nil }
      switch next {
      case "\"":
        guard try appendString(to: &source) else { return nil }
        continue
      case "{", "[":
        depth += 1
      case "}", "]":
        depth -= 1
        if source.last?.scalar == "," { source.removeLast() }
      case ",", ":":
        break
      default:
        try appendWord(to: &source)
        continue
      }
      if let byte = try cursor.next() { source.append(byte) }
    } while depth > 0
    return source
  }

  private func appendString(to source: inout [UInt8]) throws -> Bool {
    try cursor.next()
    source.append(.quote)
    var isEscaped = false
    while source.count < Cursor.recordLimit, let byte = try cursor.next(), byte != .newline {
      source.append(byte)
      if byte == .quote, !isEscaped { return true }
      isEscaped = byte.scalar == "\\" && !isEscaped
    }
    return false
  }

  private func appendWord(to source: inout [UInt8]) throws {
    let start = source.count
    while source.count < Cursor.recordLimit, let byte = try cursor.peek(), !endsWord(byte) {
      source.append(byte)
      try cursor.next()
    }
    if source[start...].elementsEqual("NaN".utf8) {
      source.replaceSubrange(start..., with: "null".utf8)
    } else if source[start...].drop(while: { $0.scalar == "-" }).elementsEqual("Infinity".utf8) {
      source.insert(.quote, at: start)
      source.append(.quote)
    }
    // Keeps `1 2` from becoming `12`.
    source.append(UInt8(ascii: " "))
  }

  private func endsWord(_ byte: UInt8) -> Bool {
    switch byte.scalar {
    case ",", ":", "[", "]", "{", "}", "\"", "/", "#": true
    default: byte.isSpace
    }
  }

  private func skipComment() throws {
    try cursor.next()
    guard try cursor.peek()?.scalar == "*" else { return try cursor.skipLine() }
    try cursor.next()
    while let byte = try cursor.next() {
      if byte.scalar == "*", try cursor.peek()?.scalar == "/" { break }
    }
    try cursor.next()
  }
}
