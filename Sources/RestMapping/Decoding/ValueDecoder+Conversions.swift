import Foundation

extension ValueDecoder {
  /// The number that a string or Boolean stands for, if coercion allows it.
  var coercedNumber: JSONNode? {
    guard context.isLenient, let text = node.string ?? node.bool.map({ $0 ? "1" : "0" }) else {
      return nil
    }
    // JSON has no plus sign and no leading zeros, but numbers in strings often do.
    let trimmed = text.trimmingCharacters(in: .whitespaces).utf8
    let sign = trimmed.prefix(1).filter { $0 == "-" || $0 == "+" }
    var digits = Array(trimmed.dropFirst(sign.count))[...]
    while digits.first == 0x30, digits.dropFirst().first?.isDigit == true { digits.removeFirst() }
    return try? JSONNode(parsing: sign.filter { $0 == "-" } + digits, maxDepth: 0)
  }

  var coercedBool: Bool? {
    guard context.isLenient else { return nil }
    switch node.string?.lowercased() ?? node.int.map(String.init) {
    case "true", "t", "yes", "y", "1": return true
    case "false", "f", "no", "n", "0": return false
    default: return nil
    }
  }

  func date() throws -> Date {
    let (date, expectation): (Date?, String) =
      switch context.mapper.dates {
      case .iso8601: (readString(ISO8601.date(from:)), "a date such as 2026-03-01T10:00:00Z")
      case .secondsSince1970: (unixDate(perSecond: 1), "seconds since 1970")
      case .millisecondsSince1970: (unixDate(perSecond: 1000), "milliseconds since 1970")
      case .custom(let parse, _): (node.string.flatMap(parse), "a date")
      }
    guard let date = date ?? coercedDate else { throw mismatch(expectation, type: Date.self) }
    return date
  }

  func url() throws -> URL {
    guard let url = node.string.flatMap({ URL(string: $0) }) else {
      throw mismatch("a URL", type: URL.self)
    }
    return url
  }

  func uuid() throws -> UUID {
    guard let uuid = readString(UUID.init(utf8:)) else { throw mismatch("a UUID", type: UUID.self) }
    return uuid
  }

  func data() throws -> Data {
    guard let data = node.string.flatMap({ Data(base64Encoded: $0) }) else {
      throw mismatch("Base64 text", type: Data.self)
    }
    return data
  }

  func decimal() throws -> Decimal {
    guard let value = (coercedNumber ?? node).decimal else {
      throw mismatch("a decimal number", type: Decimal.self)
    }
    return value
  }

  private func readString<T>(_ read: (UnsafeBufferPointer<UInt8>) -> T?) -> T? {
    node.kind == .string ? context.document.withUTF8(index, read) : nil
  }

  private func unixDate(perSecond: Double) -> Date? {
    guard let count = (coercedNumber ?? node).double else { return nil }
    let date = Date(timeIntervalSince1970: count / perSecond)
    guard context.isLenient else { return date }
    return ISO8601.canWrite(date) && node.string.flatMap(LenientDate.compact) == nil ? date : nil
  }

  private var coercedDate: Date? {
    guard context.isLenient, let text = node.string ?? node.numberText else { return nil }
    return LenientDate.written(text) ?? (coercedNumber ?? node).double.flatMap(LenientDate.unixTime)
  }
}

/// The dates that lenient coercion reads. What could well mean something else is nil.
private enum LenientDate {
  static func written(_ text: String) -> Date? {
    let parts = text.split(separator: "/", maxSplits: 3).map { $0.count == 1 ? "0\($0)" : $0 }
    if parts.count == 3 { return ISO8601.date(from: "\(parts[2])-\(parts[0])-\(parts[1])") }
    return ISO8601.date(from: text) ?? compact(text) ?? withZoneApart(text)
  }

  /// `20240301`, `20240301100000` or `20240301T100000Z`, in the years 1900 to 2099.
  static func compact(_ text: String) -> Date? {
    var bytes = Array(text.utf8.prefix(40))
    guard text.hasPrefix("19") || text.hasPrefix("20"), bytes.count == 8 || bytes.count >= 14
    else { return nil }
    if bytes.count > 8 {
      if bytes[8].isDigit { bytes.insert(UInt8(ascii: "T"), at: 8) }
      for place in [13, 11] { bytes.insert(UInt8(ascii: ":"), at: place) }
    }
    for place in [6, 4] { bytes.insert(UInt8(ascii: "-"), at: place) }
    return bytes.withUnsafeBufferPointer(ISO8601.date(from:))
  }

  /// Seconds within 316 years of 1970, or milliseconds if they are too many to be such seconds.
  static func unixTime(_ count: Double) -> Date? {
    switch abs(count) {
    // A year, `240301` or `01032024` would fall in 1970, but hardly at midnight.
    case ..<(365 * 86400) where count.remainder(dividingBy: 86400) != 0: nil
    case ..<1e10: Date(timeIntervalSince1970: count)
    // `202403011000` is a time to the minute as well.
    case 1e11..<1e13 where compact("\(Int64(count))00") == nil:
      Date(timeIntervalSince1970: count / 1000)
    default: nil
    }
  }

  /// `2024-03-01 10:00:00 +0000`, as Swift and Ruby print a date.
  private static func withZoneApart(_ text: String) -> Date? {
    guard let space = text.lastIndex(of: " ") else { return nil }
    let zone = text[space...].dropFirst()
    if zone == "UTC" || zone == "GMT" { return ISO8601.date(from: text[..<space] + "Z") }
    return zone.first?.isNumber == false ? ISO8601.date(from: String(text[..<space] + zone)) : nil
  }
}

extension JSONNode {
  var decimal: Decimal? {
    double == nil ? nil : numberText.flatMap { Decimal(string: $0) }
  }
}

extension UUID {
  fileprivate init?(utf8 text: UnsafeBufferPointer<UInt8>) {
    guard text.count == 36 else { return nil }
    var halves: (UInt64, UInt64) = (0, 0)
    for position in 0..<36 {
      if position == 8 || position == 13 || position == 18 || position == 23 {
        guard text[position] == "-" else { return nil }
      } else {
        guard let digit = text[position].hexDigitValue else { return nil }
        halves = (halves.0 << 4 | halves.1 >> 60, halves.1 << 4 | UInt64(digit))
      }
    }
    self.init(uuid: unsafeBitCast((halves.0.bigEndian, halves.1.bigEndian), to: uuid_t.self))
  }
}
