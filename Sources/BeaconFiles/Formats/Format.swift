import BeaconContract
import Foundation

/// The kinds of text that are read, told apart by their content.
enum Format {
  case empty
  case table(Table)
  case json
  case jsonLines
  case openStreetMap

  /// How many lines of titles and notes may stand above the data.
  private static let preambleLimit = 100
  private static let lineLimit = 1 << 16

  /// Leaves the cursor where the data begins.
  init(detectingIn cursor: Cursor, vocabulary: Vocabulary) throws {
    var closest: Table?
    for _ in 0..<Self.preambleLimit {
      // A tab may stand before a header's second cell, so only whole blank lines are passed.
      while try cursor.attempt({ try cursor.readLine(limit: 1_000)?.ifBlank }) != nil {}
      guard let line = try cursor.lookAhead({ try cursor.readLine(limit: Self.lineLimit) }) else {
        break
      }
      if let format = try Self.markup(startingWith: line, cursor) {
        self = format
        return
      }
      if line.text.hasPrefix("WigleWifi") {
        throw FileError("this is a WiGLE file, which holds no beacon's UUID, major or minor")
      }
      guard !line.bytes.contains(0) else { throw FileError("this is not a text file") }
      let table = try Table(headerAt: cursor, vocabulary: vocabulary)
      if try table.isConvincing(cursor) {
        self = .table(table)
        return
      }
      if table.score > closest?.score ?? -1 { closest = table }
    }
    if let closest { throw closest.refusalAsHeader }
    self = .empty
  }

  private static func markup(startingWith line: Cursor.Line, _ cursor: Cursor) throws -> Format? {
    let text = line.text.trimmed
    if text.hasPrefix("<") { return .openStreetMap }
    if text.hasPrefix("/*") { return .json }
    if text.hasPrefix("[") {
      let first = text.dropFirst().drop(while: \.isWhitespace)
      let isTitle = first.first?.isLetter == true && !first.hasPrefix("null")
      return isTitle ? nil : .json
    }
    if text.hasPrefix("{") {
      let goesOn = !line.isWhole || "{[,:".contains(text.last ?? ",")
      return try !goesOn && (isOneValue(line.bytes) || nextLineIsOneValue(cursor))
        ? .jsonLines : .json
    }
    return withoutTopic(line.bytes).map(isOneValue) == true ? .jsonLines : nil
  }

  /// The object in a line of `mosquitto_sub -v`, which puts the topic and a space before it.
  static func withoutTopic(_ line: [UInt8]) -> [UInt8]? {
    guard let brace = line.firstIndex(of: UInt8(ascii: "{")), brace > 1, line[brace - 1].isSpace,
      !line[..<brace].contains(where: { "\",=[".utf8.contains($0) })
    else { return nil }
    return Array(line[brace...])
  }

  private static func isOneValue(_ line: [UInt8]) -> Bool {
    let cursor = Cursor(ByteStream(line))
    let text = JSONText(cursor: cursor)
    return (try? text.peek() == "{" && text.readValue() != nil && text.peek() == nil) == true
  }

  /// A log may begin with a damaged line.
  private static func nextLineIsOneValue(_ cursor: Cursor) throws -> Bool {
    let line = try cursor.lookAhead {
      try cursor.skipLine()
      try cursor.skip(while: \.isSpace)
      return try cursor.readLine(limit: lineLimit)
    }
    return line.map { isOneValue($0.bytes) } ?? false
  }
}

extension Cursor.Line {
  fileprivate var ifBlank: Self? { bytes.allSatisfy(\.isSpace) ? self : nil }
}
