import Foundation

/// An `.xlsx` file, which has an XML document for each sheet, one for styles and one for texts.
final class ExcelWorkbook: Workbook {
  private let archive: ZipArchive
  private let report: Report
  private var sheets: ArraySlice<(name: String, isHidden: Bool, path: String?)> = []
  private var formats: [NumberFormat] = []
  private var texts: SharedTexts?
  /// The day number of 1 January 1970.
  private var epoch = 25_569.0
  private var unopened: String?
  private var sheet: XMLReader?
  private var rowNumber = 0

  init(_ archive: ZipArchive, report: Report) throws {
    (self.archive, self.report) = (archive, report)
    guard archive.names.contains("xl/workbook.xml") else {
      throw FileError("this Office file is not an .xlsx workbook; save it as one, or as CSV")
    }
    var (paths, parts) = ([String: String](), [Substring: String]())
    let links = XMLReader(try archive.content(of: "xl/_rels/workbook.xml.rels"))
    while let link = try links.nextElement() {
      guard let id = link["Id"], let target = link["Target"] else { continue }
      paths[id] = target.hasPrefix("/") ? target.dropping("/") : "xl/" + target
      parts[link["Type"]?.split(separator: "/").last ?? ""] = paths[id]
    }
    let contents = XMLReader(try archive.content(of: "xl/workbook.xml"))
    while let element = try contents.nextElement() {
      if ["1", "true"].contains(element["date1904"]) { epoch = 24_107 }
      guard element.name == "sheet" else { continue }
      let isHidden = (element["state"] ?? "visible") != "visible"
      sheets.append((element["name"] ?? "", isHidden, paths[element["id"] ?? ""]))
    }
    if let path = parts["styles"] { try readFormats(XMLReader(archive.content(of: path))) }
    if let path = parts["sharedStrings"] { try readTexts(XMLReader(archive.content(of: path))) }
  }

  private func readFormats(_ xml: XMLReader) throws {
    var custom: [String: NumberFormat] = [:]
    while let list = try xml.nextElement() {
      guard list.name == "numFmts" || list.name == "cellXfs" else { continue }
      while let element = try xml.nextElement(in: list) {
        let id = element["numFmtId"] ?? "0"
        if let code = element["formatCode"] { custom[id] = NumberFormat(code: code) }
        if element.name == "xf" {
          formats.append(custom[id] ?? NumberFormat(builtIn: Int(id) ?? 0))
        }
      }
    }
  }

  private func readTexts(_ xml: XMLReader) throws {
    let texts = try SharedTexts()
    while let element = try xml.nextElement() {
      if element.name == "si" { try texts.append(Self.richText(in: element, xml)) }
    }
    self.texts = texts
  }

  func nextSheet() throws -> (name: String, isHidden: Bool)? {
    guard let next = sheets.popFirst() else { return nil }
    (unopened, sheet, rowNumber) = (next.path, nil, 0)
    return (next.name, next.isHidden)
  }

  func nextRow() throws -> SheetRow? {
    if let path = unopened.take() {
      sheet = XMLReader(try archive.content(of: path, showsProgress: true))
    }
    guard let xml = sheet else { return nil }
    while let element = try xml.nextElement() {
      guard element.name == "row" else { continue }
      rowNumber = max(element["r"].flatMap { UInt32($0) }.map(Int.init) ?? 0, rowNumber + 1)
      var (row, column) = (SheetRow(number: rowNumber), -1)
      while let cell = try xml.nextElement(in: element) {
        guard cell.name == "c" else { continue }
        column = cell["r"].map(Self.column) ?? column + 1
        try row.put(value(of: cell, xml), at: column)
      }
      try archive.spend(row.size)
      if !row.cells.isEmpty { return row }
    }
    return nil
  }

  private func value(of cell: XMLReader.Element, _ xml: XMLReader) throws -> String {
    var (stored, isFormula) = ("", false)
    while let child = try xml.nextElement(in: cell) {
      switch child.name {
      case "is": return try Self.richText(in: child, xml)
      case "v": stored = try xml.text(in: child)
      case "f": isFormula = true
      default: break
      }
    }
    switch cell["t"] ?? "n" {
    case "n" where stored.isEmpty && isFormula:
      try report.warn(
        "line \(rowNumber): a formula was saved without its result, so such cells were read as "
          + "blank; open the workbook in a spreadsheet, and save it", about: "formula")
      return ""
    case "n":
      guard let number = NumberCell.decimal(stored) else { return stored }
      let style = cell["s"].flatMap { Int($0) } ?? 0
      return (formats.indices.contains(style) ? formats[style] : .plain).text(number, epoch: epoch)
    case "s" where !stored.isEmpty:
      guard let text = try Int(stored).flatMap({ try texts?.text(at: $0) }) else {
        throw DamagedFile(cause: "a cell refers to a text that the workbook lacks", line: rowNumber)
      }
      return text
    case "b": return stored == "1" ? "TRUE" : "FALSE"
    default: return stored
    }
  }

  /// Joins the runs of a text, without its pronunciation guide.
  private static func richText(in element: XMLReader.Element, _ xml: XMLReader) throws -> String {
    var text = ""
    while let part = try xml.nextElement(in: element) {
      if part.name == "rPh" { try xml.skip(part) }
      if part.name == "t" { text += try xml.text(in: part) }
      try XMLReader.check(size: text.utf8.count, line: nil)
    }
    guard text.utf8.contains(UInt8(ascii: "_")) else { return text }
    // What XML cannot hold is written as `_x000D_`.
    return text.replacing(/_x([0-9A-Fa-f]{4})_/) {
      String(UInt32($0.1, radix: 16).flatMap(Unicode.Scalar.init) ?? "\u{FFFD}")
    }
  }

  /// From 0, for a reference such as `AB12`.
  private static func column(_ reference: String) -> Int {
    reference.utf8.prefix(4).prefix { !$0.isDecimalDigit }.reduce(0) { $0 * 26 + Int($1 & 0x1F) }
      - 1
  }
}

/// The formats that change what a stored number means. Any other only rounds or decorates it.
private enum NumberFormat {
  case plain, date, percent
  case padded(width: Int)

  init(builtIn id: Int) {
    switch id {
    case 9, 10: self = .percent
    case 14...22, 27...36, 45...47, 50...58: self = .date
    default: self = .plain
    }
  }

  init(code: String) {
    // Quoted or escaped text, colours, locales and padding say nothing of the number.
    let marks = code.prefix(255).replacing(/"[^"]*"|\[[^\]]*\]|[\\_*]./, with: "").lowercased()
    if marks.contains(where: "ymdhs".contains) {
      self = .date
    } else if marks.contains("%") {
      self = .percent
    } else {
      self = marks.allSatisfy { $0 == "0" } ? .padded(width: marks.count) : .plain
    }
  }

  func text(_ number: Double, epoch: Double) -> String {
    switch self {
    case .date where (0..<1).contains(number): return SheetRow.clock(seconds: number * 86_400)
    case .date where (1..<3e6).contains(number):
      return SheetRow.text(of: Date(timeIntervalSince1970: (number - epoch) * 86_400))
    case .percent: return SheetRow.text(ofShare: number)
    case .padded(let width) where number >= 0:
      return Int(exactly: number)?.padded(to: width) ?? SheetRow.text(of: number)
    default: return SheetRow.text(of: number)
    }
  }
}

/// A workbook's texts, which its cells refer to by number. They grow with the rows, so they are
/// kept in two nameless temporary files: one of the texts, and one of where each is.
private final class SharedTexts {
  private let texts: UnsafeMutablePointer<FILE>
  private let places: UnsafeMutablePointer<FILE>
  private var count = 0
  private var size = 0

  init() throws(FileError) {
    guard let texts = tmpfile(), let places = tmpfile() else { throw Self.failure }
    (self.texts, self.places) = (texts, places)
  }

  deinit {
    fclose(texts)
    fclose(places)
  }

  func append(_ text: String) throws(FileError) {
    let length = text.utf8.count
    guard fwrite([size, length], 8, 2, places) == 2, fwrite(text, 1, length, texts) == length else {
      throw Self.failure
    }
    (count, size) = (count + 1, size + length)
  }

  func text(at index: Int) throws(FileError) -> String? {
    guard (0..<count).contains(index) else { return nil }
    var place = [0, 0]
    guard fflush(places) == 0, fflush(texts) == 0,
      pread(fileno(places), &place, 16, index * 16) == 16
    else { throw Self.failure }
    var bytes = [UInt8](repeating: 0, count: place[1])
    guard pread(fileno(texts), &bytes, place[1], place[0]) == place[1] else { throw Self.failure }
    return String(decoding: bytes, as: UTF8.self)
  }

  private static var failure: FileError {
    FileError("cannot keep the workbook's texts in /tmp: \(String(cString: strerror(errno)))")
  }
}
