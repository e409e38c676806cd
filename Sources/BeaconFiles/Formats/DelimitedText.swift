/// Splits CSV, or its relatives with other separators, into cells.
struct DelimitedText {
  enum Record {
    case cells([String])
    case unreadable(String)
  }

  let separator: UInt8
  /// Bounds the search for a closing quotation mark that may not exist.
  private let lineLimit = 2_000

  static let all = ",;\t|".utf8.map { DelimitedText(separator: $0) }

  /// The cells of the next records, which stay unread.
  func peek(_ count: Int, at cursor: Cursor) throws -> [[String]] {
    try cursor.lookAhead {
      var rows: [[String]] = []
      while rows.count < count, case .cells(let cells) = try read(cursor) { rows.append(cells) }
      return rows
    } ?? []
  }

  /// The next record, or nil at the end. A damaged one costs only its first line.
  func read(_ cursor: Cursor) throws -> Record? {
    guard let line = try cursor.readLine() else { return nil }
    guard line.isWhole else {
      try cursor.skipLine()
      return .unreadable("the line is longer than the limit of \(Cursor.recordLimit) bytes")
    }
    guard line.bytes.contains(.quote) else { return .cells(plainCells(in: line.bytes)) }
    let cells = try cursor.attempt { try quotedCells(from: line.bytes, cursor) }
    return cells.map(Record.cells) ?? .unreadable("a quotation mark is opened and never closed")
  }

  private func plainCells(in line: [UInt8]) -> [String] {
    var cells: [String] = []
    cells.reserveCapacity(16)
    var start = 0
    for position in 0...line.count where position == line.count || line[position] == separator {
      cells.append(text(line[start..<position]))
      start = position + 1
    }
    return cells
  }

  private func quotedCells(from first: [UInt8], _ cursor: Cursor) throws -> [String]? {
    var (cells, rest) = ([String](), first[...])
    var (lines, size) = (1, first.count)
    while true {
      var quoted: [UInt8]?
      let linesBefore = lines
      let start = rest.drop { $0.isSpace && $0 != separator }
      if start.first == .quote {
        rest = start.dropFirst()
        var content: [UInt8] = []
        while !takeQuoted(from: &rest, into: &content) {
          guard lines < lineLimit, size < Cursor.recordLimit, let line = try cursor.readLine()
          else { return nil }
          (rest, lines, size) = (line.bytes[...], lines + 1, size + line.bytes.count)
        }
        quoted = content
      }
      let plain = rest.prefix { $0 != separator }
      if let quoted, plain.allSatisfy(\.isSpace) {
        cells.append(String(decoding: quoted, as: UTF8.self))
      } else if let quoted {
        // On a later line, that mark opened another row's cell rather than closing this one.
        guard lines == linesBefore else { return nil }
        cells.append(text(([.quote] + quoted + [.quote] + plain)[...]))
      } else {
        cells.append(text(plain))
      }
      guard plain.count < rest.count else { return cells }
      rest = rest.dropFirst(plain.count + 1)
    }
  }

  /// Returns whether the closing mark was found.
  private func takeQuoted(from rest: inout ArraySlice<UInt8>, into content: inout [UInt8]) -> Bool {
    while let byte = rest.popFirst() {
      if byte == .quote {
        guard rest.first == .quote else { return true }
        rest.removeFirst()
      }
      content.append(byte)
    }
    return false
  }

  private func text(_ bytes: ArraySlice<UInt8>) -> String {
    var (start, end) = (bytes.startIndex, bytes.endIndex)
    while start < end, bytes[start].isSpace { start += 1 }
    while start < end, bytes[end - 1].isSpace { end -= 1 }
    return String(decoding: bytes[start..<end], as: UTF8.self)
  }
}
