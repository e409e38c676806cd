import BeaconContract
import Foundation
import RestMapping

/// A spreadsheet's own file, read from its first sheet to its last.
protocol Workbook: AnyObject {
  func nextSheet() throws -> (name: String, isHidden: Bool)?
  /// The present sheet's next row that is not blank.
  func nextRow() throws -> SheetRow?
}

/// A row's cells, as text that says what the sheet's CSV would.
struct SheetRow {
  var number: Int
  private(set) var cells: [String] = []
  /// What the row would cost in memory, against the limits on rows and on archives.
  private(set) var size = 0

  init(number: Int) {
    self.number = number
  }

  /// `column` counts from 0.
  mutating func put(_ text: String, at column: Int, times: Int = 1) throws {
    guard !text.isEmpty else { return }
    guard column >= cells.count, column + times <= 16_384 else {
      throw DamagedFile(
        cause: "a cell is out of order, or beyond a sheet's last column", line: number)
    }
    size += (column - cells.count + times) * 16 + text.utf8.count * times
    try XMLReader.check(size: size, line: number)
    cells += repeatElement("", count: column - cells.count)
    cells += repeatElement(text, count: times)
  }

  static func text(of number: Double) -> String {
    Int(exactly: number).map(String.init) ?? JSONNumber(number).description
  }

  static func text(ofShare share: Double) -> String {
    text(of: (share * 1e12).rounded() / 1e10) + "%"
  }

  /// A sheet's times have no zone.
  static func text(of wall: Date) -> String {
    let text = String(ISO8601.string(from: wall).dropLast())
    return text.hasSuffix("T00:00:00")
      ? String(text.prefix(10)) : text.replacingOccurrences(of: "T", with: " ")
  }

  static func clock(seconds: Double) -> String {
    String(ISO8601.string(from: Date(timeIntervalSince1970: seconds)).dropFirst(11).dropLast())
  }
}

/// Reads the sheet that was asked for, or else the first one with a header of beacons.
struct SheetChoice {
  let vocabulary: Vocabulary
  let options: ReadingOptions
  let report: Report

  /// Nil for an archive that is no workbook.
  func workbook(in archive: ZipArchive) throws -> (any Workbook)? {
    if archive.names.contains("content.xml") { return try OpenDocumentWorkbook(archive) }
    guard archive.names.contains("[Content_Types].xml") else { return nil }
    return try ExcelWorkbook(archive, report: report)
  }

  func read(_ workbook: any Workbook, into rows: RowReader) throws {
    var names: [String] = []
    var closest: (table: Table, sheet: String)?
    func nextSheet() throws -> (name: String, isHidden: Bool)? {
      let sheet = try workbook.nextSheet()
      if let sheet, names.count < 100 { names.append(sheet.name) }
      return sheet
    }
    func mentionOthers(than name: String) throws {
      while try nextSheet() != nil {}
      guard names.count > 1 else { return }
      try report.warn(
        "took the sheet \(name.quoted) of \(names.map(\.quoted).listed("and")); --sheet chooses, "
          + "as in --sheet \((names.first { $0 != name } ?? name).shellWord)")
    }
    while let (name, isHidden) = try nextSheet() {
      guard options.sheet.map({ $0.lowercased() == name.lowercased() }) ?? !isHidden else {
        continue
      }
      var first: ArraySlice<SheetRow> = []
      while first.count < Table.searchedLines, let row = try workbook.nextRow() {
        first.append(row)
      }
      guard let table = try header(among: &first, of: name, closest: &closest) else { continue }
      do {
        try table.read(into: rows, hasEdge: false) {
          try (first.popFirst() ?? workbook.nextRow()).map { ($0.number, .cells($0.cells)) }
        }
        try rows.endSample()
      } catch let error as FileError {
        if options.sheet == nil { try? mentionOthers(than: name) }
        throw error
      }
      if options.sheet == nil { try mentionOthers(than: name) }
      return
    }
    if let closest {
      throw FileError("sheet \(closest.sheet.quoted), \(closest.table.refusalAsHeader(options))")
    }
    let list = names.map(\.quoted).listed("and")
    guard let wanted = options.sheet else { throw FileError("the workbook is empty") }
    throw FileError("no sheet named \(wanted.quoted) has any rows; the sheets are \(list)")
  }

  /// Leaves the rows below it.
  private func header(
    among rows: inout ArraySlice<SheetRow>, of sheet: String,
    closest: inout (table: Table, sheet: String)?
  ) throws -> Table? {
    if let names = options.header {
      return rows.isEmpty ? nil : Table(names, line: 1, vocabulary: vocabulary)
    }
    while let row = rows.popFirst() {
      let table = Table(row.cells, line: row.number, vocabulary: vocabulary)
      if try table.isConvincing(options, above: { rows.prefix(20).map(\.cells) }) { return table }
      if table.score > closest?.table.score ?? -1 { closest = (table, sheet) }
    }
    return nil
  }
}
