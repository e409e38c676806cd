import Foundation
import RestMapping

/// An `.ods` file, whose sheets follow one another in one XML document.
final class OpenDocumentWorkbook: Workbook {
  private let archive: ZipArchive
  private let xml: XMLReader
  private var hiddenStyles: Set<String> = []
  private var sheet: XMLReader.Element?
  private var row = SheetRow(number: 0)
  private var repeatsLeft = 0

  init(_ archive: ZipArchive) throws {
    self.archive = archive
    xml = XMLReader(try archive.content(of: "content.xml", showsProgress: true))
  }

  func nextSheet() throws -> (name: String, isHidden: Bool)? {
    var style = ""
    while let element = try xml.nextElement() {
      switch element.name {
      case "style": style = element["name"] ?? ""
      case "table-properties" where element["display"] == "false": hiddenStyles.insert(style)
      case "table":
        (sheet, row, repeatsLeft) = (element, SheetRow(number: 0), 0)
        return (element["name"] ?? "", hiddenStyles.contains(element["style-name"] ?? ""))
      default: break
      }
    }
    return nil
  }

  func nextRow() throws -> SheetRow? {
    while repeatsLeft == 0 {
      guard let element = try xml.nextElement(in: sheet) else { return nil }
      guard element.name == "table-row" else { continue }
      let times = Self.count(element["number-rows-repeated"])
      row = try cells(in: element)
      try archive.spend(row.size * times)
      if row.cells.isEmpty {
        row.number += times - 1
      } else {
        (row.number, repeatsLeft) = (row.number - 1, times)
      }
    }
    (row.number, repeatsLeft) = (row.number + 1, repeatsLeft - 1)
    return row
  }

  private func cells(in element: XMLReader.Element) throws -> SheetRow {
    var (cells, column) = (SheetRow(number: row.number + 1), 0)
    while let cell = try xml.nextElement(in: element) {
      let times = Self.count(cell["number-columns-repeated"])
      try cells.put(value(of: cell), at: column, times: times)
      column += times
    }
    return cells
  }

  private func value(of cell: XMLReader.Element) throws -> String {
    let shown = try shownText(of: cell)
    let number = cell["value"].flatMap(NumberCell.decimal)
    switch (cell["value-type"], number) {
    case ("percentage", let number?): return SheetRow.text(ofShare: number)
    case ("float", let number?), ("currency", let number?):
      // A floor may be shown as 099, and a 1 as TRUE.
      let isAsShown = Int(shown).map(Double.init) == number || ["TRUE", "FALSE"].contains(shown)
      return isAsShown ? shown : SheetRow.text(of: number)
    case ("date", _):
      return cell["date-value"].flatMap(ISO8601.date(from:)).map(SheetRow.text(of:)) ?? shown
    case ("time", _):
      let parts = (cell["time-value"] ?? "").split(whereSeparator: \.isLetter)
        .compactMap { NumberCell.decimal(String($0)) }
      guard parts.count == 3, (0..<24).contains(parts[0]) else { return shown }
      return SheetRow.clock(seconds: parts[0] * 3_600 + parts[1] * 60 + parts[2])
    case ("boolean", _): return cell["boolean-value"]?.uppercased() ?? shown
    default: return shown
    }
  }

  /// The cell's own paragraphs, without those of a comment or a drawing on it.
  private func shownText(of cell: XMLReader.Element) throws -> String {
    var text: String?
    while let child = try xml.nextElement(in: cell) {
      guard child.name == "p" else {
        try xml.skip(child)
        continue
      }
      let paragraph = try xml.text(in: child) {
        guard $0.name == "s" else { return ["tab": "\t", "line-break": "\n"][$0.name] }
        return String(repeating: " ", count: min(Self.count($0["c"]), 1_000))
      }
      if text == nil { text = paragraph } else { text? += "\n" + paragraph }
      try XMLReader.check(size: text?.utf8.count ?? 0, line: row.number + 1)
    }
    return text ?? ""
  }

  private static func count(_ text: String?) -> Int {
    min(max(text.flatMap { Int($0) } ?? 1, 1), 1 << 30)
  }
}
