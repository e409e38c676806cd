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
    (node.kind == .string ? coercedNumber : node)?.double
      .map { Date(timeIntervalSince1970: $0 / perSecond) }
  }

  private var coercedDate: Date? {
    guard context.isLenient else { return nil }
    guard let parts = node.string?.split(separator: "/", maxSplits: 3), parts.count == 3 else {
      return readString(ISO8601.date(from:)) ?? unixDate(perSecond: 1)
    }
    let padded = parts.map { $0.count == 1 ? "0\($0)" : $0 }
    return ISO8601.date(from: "\(padded[2])-\(padded[0])-\(padded[1])")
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
