import BeaconContract
import Foundation
import RestMapping

/// The rows of a CSV file or a sheet, known by their header.
struct Table {
  /// How many lines of titles and notes may stand above the data.
  static let searchedLines = 100

  private let line: Int
  private let headers: [String]
  private let vocabulary: Vocabulary
  private let fields: Set<ImportField>

  /// How much the line looks like a header.
  var score: Int { fields.count * 1_000 + min(headers.count, 999) }

  init(_ cells: [String], line: Int, vocabulary: Vocabulary) {
    (self.line, self.vocabulary) = (line, vocabulary)
    headers = cells.map(\.trimmed)
    fields = Set(headers.flatMap { vocabulary.column($0).meanings.prefix(1).map(\.field) })
  }

  /// Whether this is the header, and not a title above it.
  func isConvincing(_ options: ReadingOptions, above rows: () throws -> [[String]]) throws -> Bool {
    guard !headers.contains(where: { $0.contains("{\"") }) else { return false }
    if fields.isSuperset(of: [.major, .minor]) { return true }
    // A word such as `id` proves little, unless an identity stands below it.
    var telling: [ImportField] = [.id, .advertisement]
    if options.major != nil || options.minor != nil { telling += options.unsaid.suffix(1) }
    let possible = headers.map {
      vocabulary.column($0).meanings.map(\.field).filter(telling.contains)
    }
    guard !possible.joined().isEmpty else { return false }
    return try rows().contains { cells in
      zip(possible, cells).contains { fields, cell in
        fields.contains { $0.recognizes(.string(cell)) || ($0 != .uuid && options.isHexadecimal) }
      }
    }
  }

  func refusalAsHeader(_ options: ReadingOptions) -> FileError {
    let missing = options.unsaid.filter { !fields.contains($0) }
    let hasData = headers.contains { UUID(spelled: $0) != nil || SpelledID($0) != nil }
    let isNumbers = headers.count > 1 && headers.allSatisfy { NumberCell.decimal($0) != nil }
    let advice =
      hasData || isNumbers
      ? "if the file has no header, name its columns with --header, as in --header uuid,major,minor"
      : ImportField.advice(forMissing: missing)
    let wanted = missing.isEmpty ? options.unsaid : missing
    return FileError(
      "found no header that names \(wanted.map(\.rawValue).listed("or")); the closest line holds "
        + "\(headers.prefix(20).map(\.quoted).joined(separator: ", ")); \(advice)", line: line)
  }

  /// In text a cell beyond the header's edge shows a stray separator. In a sheet it is a note.
  func read(
    into rows: RowReader, hasEdge: Bool, next: () throws -> (line: Int, DelimitedText.Record)?
  ) throws {
    var columns = columns()
    while let (line, record) = try next() {
      switch record {
      case .unreadable(let reason): try rows.refuse(reason, line: line)
      case .cells(let cells):
        guard !isFiller(cells) else { continue }
        while !hasEdge, columns.count < cells.count { columns.append(nameless(at: columns.count)) }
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

  private func columns() -> [Column] {
    var counts: [String: Int] = [:]
    return headers.enumerated().map { position, header in
      guard !header.isEmpty else { return nameless(at: position) }
      var column = vocabulary.column(header)
      counts[header, default: 0] += 1
      if let count = counts[header], count > 1 { column.name = "\(header) (\(count))" }
      return column
    }
  }

  private func nameless(at position: Int) -> Column {
    Column(name: "column \(position + 1)", word: "", meanings: [])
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
