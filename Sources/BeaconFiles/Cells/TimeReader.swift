import BeaconContract
import Foundation
import RestMapping

/// Reads the times of one file, and learns from them whether the day or the month comes first.
final class TimeReader {
  private(set) var order: ReadingOptions.DateOrder?
  /// Looks through the rest of the file for a date that settles the order.
  var searchForOrder: () throws -> ReadingOptions.DateOrder? = { nil }
  /// During that search, a date that settles nothing is merely passed.
  private var isOnlyLearning = false
  private let zone: TimeZone?
  /// Set by each time that names no zone.
  var hasMetLocalTime = false

  init(order: ReadingOptions.DateOrder?, zone: TimeZone?) {
    self.order = order
    self.zone = zone
  }

  convenience init(learningIn zone: TimeZone?) {
    self.init(order: nil, zone: zone)
    isOnlyLearning = true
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
    hasMetLocalTime = true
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

/// The parts of a date and time in words or figures, before it is known which figure is the day.
private struct WrittenTime {
  private(set) var numbers: [Substring] = []
  /// From 1, if it was written as a name.
  private(set) var month: Int?
  /// As ISO 8601 writes it.
  private(set) var clock = "00:00:00"
  /// Seconds east of UTC.
  private(set) var offset: Int?
  /// An abbreviation such as `CST`, which several zones share.
  private(set) var zoneName: String?

  private static let months = "jan feb mar apr may jun jul aug sep oct nov dec".split(
    separator: " ")
  private static let fillers = Set(
    "t at of st nd rd th mon tue wed thu fri sat sun".split(separator: " "))

  init?(_ original: String) {
    guard original.utf8.count < 100 else { return nil }
    var date = Self.spaced(original.lowercased()).prefix { $0 != "(" && $0 != "[" }
    if let colon = date.firstIndex(of: ":") {
      let hour = date[..<colon].reversed().prefix(while: \.isNumber).count
      let start = date.index(colon, offsetBy: -hour)
      guard let year = readClock(date[start...]) else { return nil }
      date = date[..<start] + " " + year
    }
    for word in Self.words(in: date) {
      if word.first?.isNumber == true {
        numbers.append(word)
      } else if let index = Self.months.firstIndex(of: word.prefix(3)) {
        month = index + 1
      } else if !Self.fillers.contains(word.prefix(3)) {
        return nil
      }
    }
    guard numbers.count == (month == nil ? 3 : 2) else { return nil }
  }

  /// Returns the year, which `date` and `ctime` put last.
  private mutating func readClock(_ text: Substring) -> Substring? {
    let figures = text.prefix { $0.isNumber || ":.,".contains($0) }
    let parts = figures.split(separator: ":")
    guard (2...3).contains(parts.count), var hour = Int(parts[0]), hour <= 24 else { return nil }
    var rest = text.dropFirst(figures.count).filter { $0 != "." }[...]
    if let sign = rest.firstIndex(where: "+-".contains) {
      let zone = rest[sign...].dropFirst().prefix { $0.isNumber || $0 == ":" }
      let digits = zone.filter(\.isNumber)
      guard digits.count <= 4, let number = Int(digits) else { return nil }
      let minutes = digits.count <= 2 ? number * 60 : number / 100 * 60 + number % 100
      offset = minutes * (rest[sign] == "-" ? -60 : 60)
      rest = rest[..<sign] + rest[zone.endIndex...]
    }
    var year: Substring = ""
    for word in Self.words(in: rest) {
      switch word {
      case "am" where hour <= 12: hour %= 12
      case "pm" where hour <= 12: hour = hour % 12 + 12
      case "z", "utc", "gmt": offset = offset ?? 0
      case _ where Int(word) != nil: year = word
      default: zoneName = word.uppercased()
      }
    }
    let seconds = parts.count == 3 ? parts[2].replacingOccurrences(of: ",", with: ".") : "00"
    clock = "\(hour.padded(to: 2)):\(parts[1]):\(seconds)"
    return year
  }

  /// Writes `20260301T100000Z` and the like with separators.
  private static func spaced(_ text: String) -> String {
    let digits = Array(text.prefix { $0.isNumber || $0 == "t" }.filter(\.isNumber))
    guard digits.count == 8 || digits.count == 14 else { return text }
    let marks = [4: "-", 6: "-", 8: " ", 10: ":", 12: ":"]
    return digits.enumerated().map { (marks[$0] ?? "") + String($1) }.joined()
      + text.drop { $0.isNumber || $0 == "t" }
  }

  /// Runs of digits, and runs of letters.
  private static func words(in text: Substring) -> [Substring] {
    var (words, rest) = ([Substring](), text)
    while let first = rest.first {
      let word = rest.prefix { first.isNumber ? $0.isNumber : $0.isLetter }
      if !word.isEmpty { words.append(word) }
      rest = rest.dropFirst(max(word.count, 1))
    }
    return words
  }
}

extension Int {
  func padded(to width: Int) -> String {
    String(repeating: "0", count: Swift.max(0, width - description.count)) + description
  }
}
