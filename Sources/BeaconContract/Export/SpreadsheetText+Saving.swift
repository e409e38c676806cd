import Foundation
package import RestMapping

/// A spreadsheet rewrites cells that nobody has touched: `007` as `7`, and `true` as `TRUE`.
extension SpreadsheetText {
  /// Whether saving a cell that held `original` can leave `saved` in it.
  package static func mayHaveSaved(_ original: String, as saved: String) -> Bool {
    if saved == original.replacingOccurrences(of: "\r\n", with: "\n") || saved == original {
      return true
    }
    let text = original.trimmingCharacters(in: .whitespaces)
    if ["TRUE", "FALSE"].contains(saved) { return text.uppercased() == saved }
    return isNumber(text, savedAs: saved) || isDate(text, savedAs: saved)
      || isAmount(text, savedAs: saved) || isTime(text, savedAs: saved)
  }

  /// The value that a cell means where `old` stood: that itself, or else one of its type.
  package static func value(of cell: String, replacing old: JSONValue?) -> JSONValue {
    guard let old else { return .string(cell) }
    if mayHaveSaved(old.string ?? old.description, as: cell) { return old }
    if old.double != nil, let number = JSONNumber(cell) { return .number(number) }
    if old.bool != nil, let flag = Bool(cell.lowercased()) { return .bool(flag) }
    return .string(cell)
  }

  /// A spreadsheet keeps 15 digits and no padding, or fewer digits before an exponent.
  private static func isNumber(_ text: String, savedAs saved: String) -> Bool {
    let whole = String(text.prefix { $0 != "." })
    let isGrouped = whole.components(separatedBy: ",").dropFirst().allSatisfy { $0.count == 3 }
    guard let old = Double(decimal: isGrouped ? text.filter { $0 != "," } : text),
      let new = Double(decimal: saved)
    else { return false }
    let mantissa = saved.drop { $0 == "-" }.prefix { $0 != "E" && $0 != "e" }
    let hasExponent = saved.contains { $0 == "E" || $0 == "e" }
    let isPadded =
      mantissa.first == "+"
      || (mantissa.first == "0" && mantissa.dropFirst().first?.isNumber == true)
      || (mantissa.contains(".") && mantissa.last == "0")
    let digits = mantissa.filter(\.isNumber)
    guard hasExponent || (!isPadded && digits.trimmingCharacters(in: ["0"]).count <= 15) else {
      return false
    }
    let kept = hasExponent ? min(digits.count, 17) : 15
    return Double(String(format: "%.\(kept - 1)e", old)) == new
  }

  /// `50%` and `$5` get two decimals, a workbook's cell holds no currency, and `(5)` is a debt.
  private static func isAmount(_ text: String, savedAs saved: String) -> Bool {
    if text.first == "(", text.last == ")" {
      return isNumber("-" + text.dropFirst().dropLast(), savedAs: saved)
    }
    func isUnit(_ character: Character) -> Bool { character == "%" || character.isCurrencySymbol }
    func amount(_ text: String) -> Double? {
      Double(decimal: text.filter { !isUnit($0) && $0 != "," })
    }
    let (unit, savedUnit) = (text.filter(isUnit), saved.filter(isUnit))
    guard !unit.isEmpty, unit == savedUnit || (savedUnit.isEmpty && unit != "%"),
      let old = amount(text), let new = amount(saved)
    else { return false }
    return old == new || (old * 100).rounded() / 100 == new
  }

  /// `14:30` becomes `14:30:00` or `02:30:00 PM`.
  private static func isTime(_ text: String, savedAs saved: String) -> Bool {
    saved.count { $0 == ":" } == 2 && clock(text) != nil && clock(text) == clock(saved)
  }

  fileprivate static func clock(_ text: String) -> [Int]? {
    let half = [" AM", " PM"].firstIndex(where: text.hasSuffix)
    let parts = String(text.dropLast(half == nil ? 0 : 3)).components(separatedBy: ":")
    let numbers = parts.compactMap { Int($0) }
    guard numbers.count == parts.count, (2...3).contains(parts.count) else { return nil }
    let hour = half.map { numbers[0] % 12 + 12 * $0 } ?? numbers[0]
    return [hour, numbers[1], parts.count == 3 ? numbers[2] : 0]
  }

  /// A date comes back in the user's own form, and `1-2` or `Mar 3` with a year.
  private static func isDate(_ text: String, savedAs saved: String) -> Bool {
    guard let old = WrittenDate(text), let new = WrittenDate(saved), new.isWhole,
      old.clock == new.clock
    else { return false }
    // Only a person turns `Mar 3` into `March 3`.
    guard !old.hasName || !new.hasName || old.form != new.form else { return false }
    // In the same form, another order is another date.
    if old.form == new.form, old.hasName == new.hasName { return old.parts == new.parts }
    var rest = new.parts
    return old.parts.allSatisfy { part in
      rest.firstIndex(of: part).map { rest.remove(at: $0) } != nil
    }
  }
}

/// Text that a spreadsheet may take for a date, in whichever order its user's country has.
private struct WrittenDate {
  /// Without the century.
  let parts: [Int]
  /// What stands between them.
  let form: String
  /// Hours, minutes and seconds.
  let clock: [Int]
  /// Whether it has a year or a month's name, as a date that a spreadsheet writes does.
  let isWhole: Bool
  let hasName: Bool

  private static let months =
    "january february march april may june july august september october november december"
    .components(separatedBy: " ")

  init?(_ text: String) {
    guard text.utf8.count <= 40 else { return nil }
    var day = text
    if let colon = text.firstIndex(of: ":") {
      guard let gap = text[..<colon].lastIndex(where: { $0 == " " || $0 == "T" }),
        let clock = SpreadsheetText.clock(text[gap...].dropFirst().filter { $0 != "Z" })
      else { return nil }
      day = String(text[..<gap])
      self.clock = clock
    } else {
      clock = [0, 0, 0]
    }
    let marks = "-/., "
    let words = day.components(separatedBy: CharacterSet(charactersIn: marks)).filter {
      !$0.isEmpty
    }
    parts = words.compactMap { word in
      Int(word).map { (1900..<2100).contains($0) ? $0 % 100 : $0 }
        ?? Self.months.firstIndex(where: { word.count >= 3 && $0.hasPrefix(word.lowercased()) }).map
      { $0 + 1 }
    }
    let between = day.filter { marks.contains($0) }
    form = between
    let isNamed = words.contains { Int($0) == nil }
    hasName = isNamed
    let hasYear = words.count == 3 && (between == "--" ? words[0].count == 4 : words[2].count >= 2)
    isWhole = isNamed || hasYear
    // `1.2` is a number, and `1 2` is text.
    let isShort = words.count == 2 && (isNamed || ["-", "/"].contains(between))
    guard parts.count == words.count, words.count == 3 || isShort else { return nil }
  }
}
