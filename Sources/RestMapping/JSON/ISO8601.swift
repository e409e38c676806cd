package import Foundation

/// Reads and writes dates in the years 0 to 9999 of the Gregorian calendar, with no formatter.
package enum ISO8601 {
  /// The milliseconds since 1970 that have a four-digit year.
  private static let range = -62_167_219_200_000.0...253_402_300_799_999.0

  /// Reads `2026-03-01`, optionally with a time after `T` or a space. No zone means UTC.
  package static func date(from text: String) -> Date? {
    var text = text
    return text.withUTF8(date(from:))
  }

  /// Writes UTC, with milliseconds if there are any. A date out of range becomes the nearest in it.
  package static func string(from date: Date) -> String {
    var writer = JSONWriter()
    write(date, to: &writer)
    return String(decoding: writer.bytes, as: UTF8.self)
  }

  static func canWrite(_ date: Date) -> Bool {
    range.contains((date.timeIntervalSince1970 * 1000).rounded())
  }

  static func date(from bytes: UnsafeBufferPointer<UInt8>) -> Date? {
    var text = Reader(bytes: bytes)
    guard let year = text.number(4), text.skip("-"), let month = text.number(2), text.skip("-"),
      let day = text.number(2), (1...12).contains(month), day >= 1
    else { return nil }
    let days = firstDay(year: year, month: month) + Int64(day - 1)
    guard days < firstDay(year: year, month: month + 1) else { return nil }
    var (seconds, nanoseconds) = (days * 86400, 0)
    if text.skip("T") || text.skip("t") || text.skip(" ") {
      guard let time = text.time(), let offset = text.zoneOffset() else { return nil }
      seconds += Int64(time.seconds - offset)
      nanoseconds = time.nanoseconds
    }
    guard text.isAtEnd, range.contains(Double(seconds * 1000)) else { return nil }
    // The last instants of 9999 would round up into a year that cannot be written.
    let milliseconds = min(Double(seconds * 1000) + Double(nanoseconds) / 1e6, range.upperBound)
    return Date(timeIntervalSince1970: milliseconds / 1000)
  }

  static func write(_ date: Date, to writer: inout JSONWriter) {
    let exact = (date.timeIntervalSince1970 * 1000).rounded()
    let elapsed = UInt64(min(max(range.lowerBound, exact), range.upperBound) - range.lowerBound)
    let day = Int64(elapsed / 86_400_000) + firstDay(year: 0, month: 1)
    var year = Int(elapsed / 31_556_952_000) + 1
    while firstDay(year: year, month: 1) > day { year -= 1 }
    var month = Int(day - firstDay(year: year, month: 1)) / 31 + 1
    if firstDay(year: year, month: month + 1) <= day { month += 1 }

    withUnsafeTemporaryAllocation(of: UInt8.self, capacity: 24) { text in
      var count = 0
      @inline(__always) func field(_ value: UInt64, width: Int = 2, then separator: Unicode.Scalar)
      {
        var (rest, index) = (value, count + width)
        text[index] = UInt8(ascii: separator)
        while index > count {
          index -= 1
          (text[index], rest) = (0x30 + UInt8(rest % 10), rest / 10)
        }
        count += width + 1
      }
      field(UInt64(year), width: 4, then: "-")
      field(UInt64(month), then: "-")
      field(UInt64(day - firstDay(year: year, month: month) + 1), then: "T")
      field(elapsed / 3_600_000 % 24, then: ":")
      field(elapsed / 60_000 % 60, then: ":")
      field(elapsed / 1000 % 60, then: elapsed % 1000 == 0 ? "Z" : ".")
      if elapsed % 1000 != 0 { field(elapsed % 1000, width: 3, then: "Z") }
      writer.raw(UnsafeBufferPointer(rebasing: text[..<count]))
    }
  }

  /// Days from 1970 to the start of a month; month 13 is the next January.
  ///
  /// Years are counted from March, which puts the leap day last, and from 400 BC, to stay positive.
  private static func firstDay(year: Int, month: Int) -> Int64 {
    let years = year + (month > 2 ? 400 : 399)
    let months = month + (month > 2 ? -3 : 9)
    let leapDays = years / 4 - years / 100 + years / 400
    return Int64(years * 365 + leapDays + (153 * months + 2) / 5 - 865_565)
  }

  private struct Reader {
    let bytes: UnsafeBufferPointer<UInt8>
    var position = 0

    var isAtEnd: Bool { position == bytes.count }

    mutating func skip(_ character: Unicode.Scalar) -> Bool {
      guard !isAtEnd, bytes[position] == character else { return false }
      position += 1
      return true
    }

    mutating func number(_ width: Int) -> Int? {
      var value = 0
      for index in position..<position + width {
        guard index < bytes.count, bytes[index].isDigit else { return nil }
        value = value * 10 + Int(bytes[index] - 0x30)
      }
      position += width
      return value
    }

    mutating func time() -> (seconds: Int, nanoseconds: Int)? {
      guard let hour = number(2), hour < 24, skip(":"), let minute = number(2), minute < 60,
        let second = skip(":") ? number(2) : 0, second < 60
      else { return nil }
      var (nanoseconds, scale) = (0, 1_000_000_000)
      if position == 19, skip(".") || skip(",") {
        while let digit = number(1) {
          scale /= 10
          nanoseconds += digit * scale
        }
        guard position > 20 else { return nil }
      }
      return (hour * 3600 + minute * 60 + second, nanoseconds)
    }

    mutating func zoneOffset() -> Int? {
      if isAtEnd || skip("Z") || skip("z") { return 0 }
      guard let sign = skip("+") ? 1 : skip("-") ? -1 : nil, let hours = number(2), hours < 24,
        let minutes = skip(":") || !isAtEnd ? number(2) : 0, minutes < 60
      else { return nil }
      return sign * (hours * 3600 + minutes * 60)
    }
  }
}
