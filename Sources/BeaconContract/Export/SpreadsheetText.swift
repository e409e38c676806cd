/// Keeps a spreadsheet from running a cell as a formula, in a way that can be undone exactly.
package enum SpreadsheetText {
  /// Puts an apostrophe before text that could start a formula, or that looks guarded already.
  package static func guarded(_ text: String) -> String {
    needsGuard(text) ? "'" + text : text
  }

  package static func unguarded(_ text: String) -> String {
    let rest = String(text.unicodeScalars.dropFirst())
    return text.unicodeScalars.first == "'" && needsGuard(rest) ? rest : text
  }

  /// One line of CSV, with its ending. Users' text must be `guarded` first.
  package static func line(_ cells: [String]) -> String {
    cells.map { cell in
      let isPlain = !cell.utf8.contains { $0 < 0x20 || "\",;".utf8.contains($0) }
      if isPlain, cell.utf8.first != 0x20, cell.utf8.last != 0x20 { return cell }
      return "\"" + cell.unicodeScalars.map { $0 == "\"" ? "\"\"" : String($0) }.joined() + "\""
    }.joined(separator: ",") + "\n"
  }

  private static func needsGuard(_ text: String) -> Bool {
    let scalars = text.unicodeScalars.drop { $0 == "'" }
    if scalars.first == "\t" || scalars.first == "\r" { return true }
    let start = scalars.drop(while: \.properties.isWhitespace)
    guard let first = start.first, "=+-@＝＋－＠".unicodeScalars.contains(first) else { return false }
    // A basement is floor -1, and a plain number is no formula.
    return Int(text) == nil
  }
}
