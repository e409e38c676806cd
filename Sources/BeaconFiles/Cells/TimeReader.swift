import BeaconContract
import Foundation
import RestMapping

/// Reads the times of one file, and learns from them whether the day or the month comes first.
final class TimeReader {
  private(set) var order: ReadingOptions.DateOrder?
  /// Looks through the rest of the file for a date that settles the order.
  var searchForOrder: () throws -> ReadingOptions.DateOrder? = { nil }
  /// During that search, a date that settles nothing is merely passed.
  var isOnlyLearning = false
  private let zone: TimeZone?

  init(order: ReadingOptions.DateOrder?, zone: TimeZone?) {
    self.order = order
    self.zone = zone
  }

  func learn(from text: String) {
    guard order == nil, let time = WrittenTime(text), time.month == nil, time.numbers[0].count <= 2,
      let first = Int(time.numbers[0]), let second = Int(time.numbers[1])
    else { return }
    if (13...31).contains(first), second <= 12 { order = .dayFirst }
    if (13...31).contains(second), first <= 12 { order = .monthFirst }
  }

  /// Throws `InvalidValue` for a bad cell, and `FileError` when no date of the file can be trusted.
  func date(_ text: String, line: Int, report: Report) throws -> Date {
    if let date = ISO8601.date(from: text) {
      let hasZone = text.utf8.dropFirst(11).reversed().contains { "Zz+-".utf8.contains($0) }
      return hasZone ? date : try placed(date, text, line: line, report: report)
    }
    if let number = NumberCell.decimal(text) {
      guard !text.utf8.contains(UInt8(ascii: "+")) || text.utf8.count > 14 else {
        throw InvalidValue("time \(text.quoted) was rounded by a spreadsheet")
      }
      for scale in [1, 1e3, 1e6, 1e9] where (1e9..<1e10).contains(number / scale) {
        return Date(timeIntervalSince1970: number / scale)
      }
      // A spreadsheet's days since 1899, from the year before iBeacon on.
      if (40_909..<80_000).contains(number) {
        let wall = Date(timeIntervalSince1970: ((number - 25_569) * 86_400).rounded())
        return try placed(wall, text, line: line, report: report)
      }
    }
    guard let time = WrittenTime(text),
      let day = try day(of: time, text, line: line, report: report),
      let wall = ISO8601.date(from: "\(day)T\(time.clock)")
    else {
      let hint = order.map { " (read \($0.rawValue))" } ?? ""
      throw InvalidValue("time \(text.quoted) is not a date\(hint) or a Unix time")
    }
    if let offset = time.offset { return wall - Double(offset) }
    if let name = time.zoneName, zone == nil {
      throw InvalidValue("the zone \(name.quoted) is not unique; name it with --time-zone")
    }
    return try placed(wall, text, line: line, report: report)
  }

  private func day(of time: WrittenTime, _ text: String, line: Int, report: Report) throws
    -> String?
  {
    let numbers = time.numbers.compactMap { $0.count <= 4 ? Int($0) : nil }
    guard numbers.count == time.numbers.count else { return nil }
    let isYearFirst = time.numbers[0].count == 4
    let year = isYearFirst ? numbers[0] : numbers[numbers.count - 1]
    let rest = Array(isYearFirst ? numbers.dropFirst() : numbers.dropLast())
    var (month, day) = time.month.map { ($0, rest[0]) } ?? (rest[0], rest[1])
    if time.month == nil, !isYearFirst, month != day {
      learn(from: text)
      if order == nil {
        guard !isOnlyLearning, max(month, day) <= 12, min(month, day) >= 1 else { return nil }
        order = try searchForOrder() ?? usualOrder(of: text, line: line, report: report)
      }
      if order == .dayFirst { swap(&month, &day) }
    }
    let fullYear = year < 100 ? year + 2_000 : year
    return "\(fullYear.padded(to: 4))-\(month.padded(to: 2))-\(day.padded(to: 2))"
  }

  private func usualOrder(of text: String, line: Int, report: Report) throws
    -> ReadingOptions.DateOrder
  {
    guard text.first(where: { !$0.isNumber }) == "." else {
      throw FileError(
        "\(text.quoted) may have the day or the month first; "
          + "say which with --date-order day-first or --date-order month-first", line: line)
    }
    try report.warn(
      "line \(line): \(text.quoted) was read with the day first, as is usual with dots; "
        + "--date-order month-first changes that")
    return .dayFirst
  }

  /// The moment at which clocks in the file's zone showed this time.
  private func placed(_ wall: Date, _ text: String, line: Int, report: Report) throws -> Date {
    guard let zone else {
      try report.warn(
        "line \(line): \(text.quoted) names no zone, so such times were read as UTC; "
          + "--time-zone changes that", about: "zone")
      return wall
    }
    let guess = wall - Double(zone.secondsFromGMT(for: wall))
    return wall - Double(zone.secondsFromGMT(for: guess))
  }
}
