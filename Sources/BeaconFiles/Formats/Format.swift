import BeaconContract
import Foundation

/// The kinds of text that are read, told apart by their content.
enum Format {
  case empty
  case table(Table, DelimitedText)
  case json
  /// A message a line: JSON or a gateway's text, perhaps after its topic.
  case lines
  case xml

  private static let lineLimit = 1 << 16

  /// Leaves the cursor where the data begins.
  init(detectingIn cursor: Cursor, vocabulary: Vocabulary, options: ReadingOptions) throws {
    var closest: Table?
    for _ in 0..<Table.searchedLines {
      // A tab may stand before a header's second cell, so only whole blank lines are passed.
      while try cursor.attempt({ try cursor.readLine(limit: 1_000)?.ifBlank }) != nil {}
      guard let line = try cursor.lookAhead({ try cursor.readLine(limit: Self.lineLimit) }) else {
        break
      }
      if options.header == nil, let format = try Self.markup(startingWith: line, cursor) {
        self = format
        return
      }
      if line.text.hasPrefix("WigleWifi") {
        throw FileError("this is a WiGLE file, which holds no beacon's UUID, major or minor")
      }
      guard !line.bytes.contains(0) else { throw FileError("this is not a text file") }
      if let names = options.header {
        let table = Table(names, line: cursor.line, vocabulary: vocabulary)
        self = .table(table, try Self.text(ofWidth: names.count, at: cursor))
        return
      }
      // The separator is the one that makes the most sense of the header.
      let readings = try DelimitedText.all.map { text in
        let cells = try text.peek(1, at: cursor).first ?? []
        return (table: Table(cells, line: cursor.line, vocabulary: vocabulary), text: text)
      }
      guard let (table, text) = readings.max(by: { $0.table.score < $1.table.score }) else { break }
      _ = try text.read(cursor)
      if try table.isConvincing(options, above: { try text.peek(20, at: cursor) }) {
        self = .table(table, text)
        return
      }
      if table.score > closest?.score ?? -1 { closest = table }
    }
    if let closest { throw closest.refusalAsHeader(options) }
    self = .empty
  }

  /// The separator that first cuts a row into as many cells as were named, or else into the most.
  private static func text(ofWidth width: Int, at cursor: Cursor) throws -> DelimitedText {
    // A pipe's first line may be all that there is for now.
    for count in [1, 20] {
      for text in DelimitedText.all
      where try text.peek(count, at: cursor).contains(where: { $0.count == width }) {
        return text
      }
    }
    let widths = try DelimitedText.all.map { try $0.peek(20, at: cursor).joined().count }
    return DelimitedText.all[widths.firstIndex { $0 == widths.max() } ?? 0]
  }

  private static func markup(startingWith line: Cursor.Line, _ cursor: Cursor) throws -> Format? {
    let text = line.text.trimmed
    if text.hasPrefix("<") { return .xml }
    if text.hasPrefix("/*") { return .json }
    if text.hasPrefix("[") {
      let first = text.dropFirst().drop(while: \.isWhitespace)
      let isTitle = first.first?.isLetter == true && !first.hasPrefix("null")
      return isTitle ? nil : .json
    }
    if text.hasPrefix("{") {
      // Windows puts a UUID in braces.
      guard UUID(spelled: String(text.prefix(38))) == nil else { return nil }
      let goesOn = !line.isWhole || "{[,:".contains(text.last ?? ",")
      return try !goesOn && (isOneValue(line.bytes) || nextLineIsOneValue(cursor)) ? .lines : .json
    }
    let message = LoggedMessage(line.bytes)
    if !message.topic.isEmpty, message.text.contains("{"), isOneValue(message.payload) {
      return .lines
    }
    var gateways = GatewayReader(topic: message.topic)
    return gateways.read(text: message.text) == nil ? nil : .lines
  }

  private static func isOneValue(_ line: [UInt8]) -> Bool {
    let cursor = Cursor(ByteStream(line))
    let text = JSONText(cursor: cursor)
    return (try? ["{", "["].contains(text.peek()) && text.readValue() != nil && text.peek() == nil)
      == true
  }

  /// A log may begin with a damaged line.
  private static func nextLineIsOneValue(_ cursor: Cursor) throws -> Bool {
    let line = try cursor.lookAhead {
      try cursor.skipLine()
      try cursor.skip(while: \.isSpace)
      return try cursor.readLine(limit: lineLimit)
    }
    return line.map { $0.bytes.first?.scalar == "{" && isOneValue($0.bytes) } ?? false
  }
}

/// A line of `mosquitto_sub -v`, which puts the topic and a space before the payload.
struct LoggedMessage {
  private(set) var topic = ""
  private(set) var payload: [UInt8]

  init(_ line: [UInt8]) {
    payload = Array(line.drop(while: \.isSpace))
    let start =
      payload.firstIndex { "{[$".utf8.contains($0) }
      ?? payload.firstIndex(where: \.isSpace).map { $0 + 1 } ?? 0
    guard start > 1, payload[start - 1].isSpace else { return }
    // Tasmota's console has ` = ` between the two.
    let before = payload[..<start].dropLast(payload[start - 2].scalar == "=" ? 2 : 1)
    guard !before.contains(where: { "\",=".utf8.contains($0) }) else { return }
    let words = String(decoding: before, as: UTF8.self).split(whereSeparator: \.isWhitespace)
    // A time may stand before the topic, whose own names may have spaces.
    let topic = words.drop { !$0.contains("/") || $0.allSatisfy { !$0.isLetter } }
    guard
      !topic.isEmpty || payload[start...].first?.scalar == "{"
        || Ingics.read(line: String(decoding: payload[start...], as: UTF8.self)) != nil
    else { return }
    self.topic = (topic.isEmpty ? words[...] : topic).joined(separator: " ")
    payload.removeFirst(start)
  }

  var isJSON: Bool { payload.first.map("{[".utf8.contains) ?? false }
  var text: String { String(decoding: payload, as: UTF8.self).trimmed }
}

extension Cursor.Line {
  fileprivate var ifBlank: Self? { bytes.allSatisfy(\.isSpace) ? self : nil }
}
