import BeaconContract
import Foundation
import RestMapping

/// A CSV or TSV file, known by its header.
struct Table {
  private let text: DelimitedText
  private let line: Int
  private let headers: [String]
  private let vocabulary: Vocabulary
  private let fields: Set<Field>

  /// How much the line looks like a header.
  var score: Int { fields.count * 1_000 + min(headers.count, 999) }

  /// Reads the next line as a header, with the separator that makes the most sense of it.
  init(headerAt cursor: Cursor, vocabulary: Vocabulary) throws {
    let readings = try ",;\t|".utf8.map { separator in
      try cursor.lookAhead { try Table(cursor, separator: separator, vocabulary: vocabulary) }
    }
    let best = readings.compactMap { $0 }.max { $0.score < $1.score }
    self = try Table(cursor, separator: best?.text.separator ?? 0, vocabulary: vocabulary)
  }

  private init(_ cursor: Cursor, separator: UInt8, vocabulary: Vocabulary) throws {
    self.vocabulary = vocabulary
    text = DelimitedText(separator: separator)
    line = cursor.line
    if case .cells(let cells) = try text.read(cursor) {
      headers = cells.map(\.trimmed)
    } else {
      headers = []
    }
    fields = Set(headers.flatMap { vocabulary.column($0).meanings.prefix(1).map(\.field) })
  }

  /// Whether this is the header, and not a title above it.
  func isConvincing(_ cursor: Cursor) throws -> Bool {
    guard !headers.contains(where: { $0.contains("{\"") }) else { return false }
    if fields.isSuperset(of: [.major, .minor]) { return true }
    // A word such as `id` proves little, unless an identity stands below it.
    let possible = headers.map {
      vocabulary.column($0).meanings.map(\.field).filter { $0 == .id || $0 == .advertisement }
    }
    guard !possible.joined().isEmpty else { return false }
    let confirmed = try cursor.lookAhead { () -> Bool? in
      for _ in 0..<20 {
        guard case .cells(let cells) = try text.read(cursor) else { break }
        for (fields, cell) in zip(possible, cells) {
          if fields.contains(where: { $0.recognizes(.string(cell)) }) { return true }
        }
      }
      return nil
    }
    return confirmed ?? false
  }

  var refusalAsHeader: FileError {
    let missing = Field.identity.filter { !fields.contains($0) }
    let hasData = headers.contains { UUID(spelled: $0) != nil }
    let advice =
      hasData
      ? "add a header line, such as uuid,major,minor"
      : "name a column with --column \(missing.first ?? .uuid)=HEADER"
    return FileError(
      "found no header that names \(missing.map(\.rawValue).listed("or")); the closest line holds "
        + "\(headers.prefix(20).map(\.quoted).joined(separator: ", ")); \(advice)", line: line)
  }

  func read(_ cursor: Cursor, into rows: RowReader) throws {
    let columns = try columns()
    while true {
      let line = cursor.line
      switch try text.read(cursor) {
      case nil: return
      case .unreadable(let reason): try rows.refuse(reason, line: line)
      case .cells(let cells):
        guard !isFiller(cells) else { continue }
        guard cells.dropFirst(columns.count).allSatisfy(\.isEmpty) else {
          try rows.refuse(
            "the row has \(cells.count) cells and the header \(columns.count); "
              + "a value that holds the separator needs quotation marks", line: line)
          continue
        }
        let values = cells.prefix(columns.count).map(JSONValue.string)
        try rows.add(Row(line: line, columns: columns, cells: values, origin: .table))
      }
    }
  }

  private func columns() throws -> [Column] {
    var counts: [String: Int] = [:]
    return headers.enumerated().map { position, header in
      var column = vocabulary.column(header)
      counts[header, default: 0] += 1
      if header.isEmpty {
        column.name = "column \(position + 1)"
      } else if let count = counts[header], count > 1 {
        column.name = "\(header) (\(count))"
      }
      return column
    }
  }

  /// A blank row, a rule, a comment, or the header again where files were joined.
  private func isFiller(_ cells: [String]) -> Bool {
    if cells.allSatisfy({ $0.utf8.allSatisfy(Self.ruleBytes.contains) }) { return true }
    if cells[0].utf8.first == UInt8(ascii: "#"), cells.dropFirst().allSatisfy(\.isEmpty) {
      return true
    }
    return cells.last == headers.last && cells.map(\.trimmed) == headers
  }

  private static let ruleBytes = Array("-=_*`: \t\u{1A}".utf8)
}
