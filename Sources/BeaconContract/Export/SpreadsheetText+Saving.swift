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

  /// `50%` and `$5` get two decimals.
  private static func isAmount(_ text: String, savedAs saved: String) -> Bool {
    func isUnit(_ character: Character) -> Bool { character == "%" || character.isCurrencySymbol }
    func amount(_ text: String) -> Double? {
      Double(decimal: text.filter { !isUnit($0) && $0 != "," })
    }
    guard text.contains(where: isUnit), text.filter(isUnit) == saved.filter(isUnit),
      let old = amount(text), let new = amount(saved)
    else { return false }
    return old == new || (old * 100).rounded() / 100 == new
  }

  /// `14:30` becomes `14:30:00` or `02:30:00 PM`.
  private static func isTime(_ text: String, savedAs saved: String) -> Bool {
    func clock(_ text: String) -> [Int]? {
      let half = [" AM", " PM"].firstIndex(where: text.hasSuffix)
      let parts = String(text.dropLast(half == nil ? 0 : 3)).components(separatedBy: ":")
      let numbers = parts.compactMap { Int($0) }
      guard numbers.count == parts.count, (2...3).contains(parts.count) else { return nil }
      let hour = half.map { numbers[0] % 12 + 12 * $0 } ?? numbers[0]
      return [hour, numbers[1], parts.count == 3 ? numbers[2] : 0]
    }
    return saved.count { $0 == ":" } == 2 && clock(text) != nil && clock(text) == clock(saved)
  }

  /// Excel writes `2026-03-01` as its user's country does, and a year may lose its century.
  private static func isDate(_ text: String, savedAs saved: String) -> Bool {
    let old = text.components(separatedBy: "-").map { Int($0) }
    let new = saved.split { "/.".contains($0) }.map { Int($0) }
    let local = text.components(separatedBy: "/").map { Int($0) }
    if local.count == 3, let year = local[2], !local.contains(nil) {
      return new == [local[0], local[1], year % 100] || new == local
    }
    guard text.utf8.count == 10, old.count == 3, let year = old[0], year > 999, !old.contains(nil)
    else { return false }
    return new == old
      || [year, year % 100].contains {
        new == [old[2], old[1], $0] || new == [old[1], old[2], $0]
      }
  }
}
