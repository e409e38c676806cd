import Foundation

/// The parts of a date and time in words or figures, before it is known which figure is the day.
struct WrittenTime {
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
