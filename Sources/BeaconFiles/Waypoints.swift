package import BeaconContract
package import Foundation
import RestMapping

/// A row of a surveyor's table, which says when they were where on a plan.
package struct Waypoint: Equatable, Sendable {
  package let line: Int
  package let time: Date
  package let point: PlanPoint
  package let floor: String?
}

/// Reads waypoints from CSV, its relatives, or a workbook's first sheet.
///
/// One bad row stops it, since leaving a waypoint out would bend the path.
package struct WaypointReader {
  private typealias Line = (number: Int, cells: [String])

  private struct Header {
    let time: Int, x: Int, y: Int
    let date: Int?, floor: Int?

    init?(_ cells: [String]) {
      let vocabulary = Vocabulary(mapping: [:])
      func column(_ field: ImportField) -> Int? {
        cells.firstIndex { vocabulary.column($0).meanings.first?.field == field }
      }
      func column(named part: String) -> Int? {
        cells.firstIndex { Vocabulary.parts(of: $0).contains(part) }
      }
      guard let x = column(named: "x"), let y = column(named: "y"), x != y,
        let time = column(.time) ?? column(named: "time") ?? column(named: "t") ?? column(.date)
      else { return nil }
      (self.time, self.x, self.y) = (time, x, y)
      (date, floor) = (column(.date), column(.floor))
    }
  }

  private let times: TimeReader
  private let report: Report
  private let day: String?

  /// - Parameter span: When the log was made. If that is within a day, times need no date.
  package init(
    options: ReadingOptions, during span: ClosedRange<Date>?, warn: @escaping (String) -> Void
  ) {
    times = TimeReader(order: options.dateOrder, zone: options.timeZone)
    report = Report { if case .warning(let text) = $0 { warn(text) } }
    let days = [span?.lowerBound, span?.upperBound].compactMap { $0 }.map {
      ISO8601.string(from: $0 + Double(options.timeZone?.secondsFromGMT(for: $0) ?? 0)).prefix(10)
    }
    day = days.first == days.last ? days.first.map(String.init) : nil
  }

  /// In the order of their times. Throws `FileError`.
  package func read(_ source: FileReader.Source) throws -> [Waypoint] {
    let lines: [Line]
    do {
      lines = try self.lines(of: Input(source))
    } catch let error as DamagedFile {
      throw FileError(error.cause, line: error.line)
    }
    let start = lines.prefix(Table.searchedLines).firstIndex { Header($0.cells) != nil }
    guard let start, let header = Header(lines[start].cells) else {
      throw FileError("found no header that names the time, x and y, such as time,x,y,floor")
    }
    let names = lines[start].cells
    let rows = lines[(start + 1)...].filter { _, cells in
      cells != names && !cells.allSatisfy(\.isEmpty) && !cells[0].hasPrefix("#")
    }
    for row in rows { times.learn(from: timeText(in: row.cells, under: header)) }
    return try rows.map { row in
      do {
        guard row.cells.dropFirst(names.count).allSatisfy(\.isEmpty) else {
          throw InvalidValue("the row has \(row.cells.count) cells and the header \(names.count)")
        }
        return try waypoint(in: row, under: header)
      } catch let error as InvalidValue {
        throw FileError(error.reason, line: row.number)
      }
    }
    .sorted { $0.time < $1.time }
  }

  private func lines(of input: Input) throws -> [Line] {
    var lines: [Line] = []
    let archive = try input.isArchive ? ZipArchive(input, onProgress: { _ in }) : nil
    let sheets = SheetChoice(
      vocabulary: Vocabulary(mapping: [:]), options: ReadingOptions(), report: report)
    if let archive, let workbook = try sheets.workbook(in: archive) {
      _ = try workbook.nextSheet()
      while let row = try workbook.nextRow() { lines.append((row.number, row.cells)) }
      return lines
    }
    let bytes = try archive?.table() ?? input.bytes(onProgress: { _ in }, onPause: {})
    let cursor = Cursor(try TextDecoder.text(of: bytes, in: nil, report: report))
    let text = try DelimitedText.all.first {
      try $0.peek(Table.searchedLines, at: cursor).contains { Header($0) != nil }
    }
    while case let number = cursor.line, let record = try text?.read(cursor) {
      switch record {
      case .cells(let cells): lines.append((number, cells))
      case .unreadable(let reason): throw FileError(reason, line: number)
      }
    }
    return lines
  }

  private func waypoint(in row: Line, under header: Header) throws -> Waypoint {
    func number(_ column: Int, _ name: String) throws -> Double {
      let text = row.cells.text(at: column)
      guard let value = NumberCell.decimal(text) else {
        throw InvalidValue(
          text.isEmpty ? "\(name) is missing" : "\(name) \(text.quoted) is not a number")
      }
      return value
    }
    let time = timeText(in: row.cells, under: header)
    guard !time.isEmpty else { throw InvalidValue("the time is missing") }
    guard !time.isTimeOfDay else {
      throw InvalidValue("time \(time.quoted) needs a date, since the log covers several days")
    }
    let floor = row.cells.text(at: header.floor)
    return try Waypoint(
      line: row.number, time: times.date(time, line: row.number, report: report),
      point: PlanPoint(x: number(header.x, "x"), y: number(header.y, "y")),
      floor: floor.isEmpty ? nil : floor)
  }

  private func timeText(in cells: [String], under header: Header) -> String {
    let time = cells.text(at: header.time)
    guard time.isTimeOfDay, let date = header.date.map(cells.text) ?? day else { return time }
    return "\(date) \(time)".trimmed
  }
}

extension [String] {
  fileprivate func text(at column: Int?) -> String {
    column.flatMap { indices.contains($0) ? self[$0].trimmed : nil } ?? ""
  }
}

extension String {
  fileprivate var isTimeOfDay: Bool { utf8.prefix(3).contains(UInt8(ascii: ":")) }
}
