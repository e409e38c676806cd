import Arguments

/// Rows in aligned columns, made safe for a terminal.
///
/// The first rows settle the widths, so that a long list is printed as it arrives.
struct Table {
  struct Column: ExpressibleByStringLiteral {
    let title: String
    var isNumber = false

    init(stringLiteral title: String) {
      self.title = title
    }

    static func number(_ title: String) -> Column {
      var column = Column(stringLiteral: title)
      column.isNumber = true
      return column
    }
  }

  private static let rowsMeasured = 1_000
  /// One long name then pushes its own row aside, rather than all of them.
  private static let widestColumn = 48

  private let columns: [Column]
  private var waiting: [[String]] = []
  /// A width of zero hides a column.
  private var widths: [Int]?

  init(_ columns: [Column]) {
    self.columns = columns
  }

  /// Prints a short table at once.
  static func print(_ columns: [Column], _ rows: [[String?]]) throws {
    var table = Table(columns)
    try table.add(rows)
    try table.finish()
  }

  /// Prints each value that is there on a line, after its label.
  static func printFields(_ fields: [(String, String?)]) throws {
    for case (let label, let value?) in fields {
      let gap = String(repeating: " ", count: max(1, 13 - label.count))
      try Output.standard.print(label + gap + value.terminalSafe)
    }
  }

  mutating func add(_ rows: [[String?]]) throws {
    waiting += rows.map { $0.map { $0?.terminalSafe ?? "" } }
    if widths != nil || waiting.count > Self.rowsMeasured { try printWaiting(isWhole: false) }
  }

  mutating func finish() throws {
    if !waiting.isEmpty { try printWaiting(isWhole: true) }
  }

  private mutating func printWaiting(isWhole: Bool) throws {
    if widths == nil {
      widths = columns.indices.map { index in
        let widest = waiting.map { $0[index].columnsOnScreen }.max() ?? 0
        if isWhole, widest == 0 { return 0 }
        return min(max(widest, columns[index].title.count), Self.widestColumn)
      }
      waiting.insert(columns.map(\.title), at: 0)
    }
    try Output.standard.write(waiting.map(line).joined())
    waiting = []
  }

  private func line(_ cells: [String]) -> String {
    var line = ""
    var gap = 0
    for (index, width) in (widths ?? []).enumerated() where width > 0 {
      let padding = max(0, width - cells[index].columnsOnScreen)
      if columns[index].isNumber { gap += padding }
      if !cells[index].isEmpty {
        line += String(repeating: " ", count: gap) + cells[index]
        gap = 0
      }
      gap += 2 + (columns[index].isNumber ? 0 : padding)
    }
    return line + "\n"
  }
}

extension String {
  /// East Asian scripts and emoji take two columns each.
  fileprivate var columnsOnScreen: Int {
    if utf8.allSatisfy({ $0 < 0x80 }) { return utf8.count }
    return count
      + count { character in
        character.unicodeScalars.contains { scalar in
          switch scalar.value {
          case 0x1100...0x115F, 0x2E80...0xA4CF, 0xAC00...0xD7A3, 0xF900...0xFAFF, 0xFF01...0xFF60,
            0x20000...0x3FFFD:
            true
          default: scalar.properties.isEmojiPresentation
          }
        }
      }
  }
}
