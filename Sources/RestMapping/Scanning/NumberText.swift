/// Reads the bytes of a valid JSON number.
struct NumberText {
  private static let powersOfTen: [UInt64] = [
    1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000,
    10_000_000_000, 100_000_000_000, 1_000_000_000_000, 10_000_000_000_000, 100_000_000_000_000,
    1_000_000_000_000_000, 10_000_000_000_000_000, 100_000_000_000_000_000,
    1_000_000_000_000_000_000, 10_000_000_000_000_000_000,
  ]

  let bytes: UnsafeBufferPointer<UInt8>

  private var isNegative: Bool { bytes[0] == "-" }
  var string: String { String(decoding: bytes, as: UTF8.self) }

  /// The nearest `Double`, or nil if the number is too large for one.
  var double: Double? {
    if let magnitude = shortMagnitude { return isNegative ? -magnitude : magnitude }
    return Double(string).flatMap { $0.isFinite ? $0 : nil }
  }

  /// The exact value, however it is spelled (`100`, `100.0`, `1e2`), if `T` can hold it.
  @inline(__always)
  func integer<T: FixedWidthInteger>() -> T? {
    var digits: UInt64 = 0
    guard bytes.count <= 18, appendDigits(from: isNegative ? 1 : 0, to: &digits) == bytes.count
    else { return T(plainInteger ?? "") }
    let value = Int64(digits)
    return T(exactly: isNegative ? -value : value)
  }

  /// The number as digits alone. Nil if it has a fraction or is longer than any integer type.
  private var plainInteger: String? {
    let parts = bytes.dropFirst(isNegative ? 1 : 0).split { $0 | 0x20 == "e" }
    let halves = parts[0].split { $0 == "." }
    var digits = Array(halves.joined().drop { $0 == "0" })
    guard !digits.isEmpty else { return "0" }
    guard let exponent = parts.count > 1 ? Int32(String(decoding: parts[1], as: UTF8.self)) : 0
    else { return nil }
    var zeros = Int(exponent) - (halves.count > 1 ? halves[1].count : 0)
    while digits.last == UInt8(ascii: "0") {
      digits.removeLast()
      zeros += 1
    }
    guard zeros >= 0, digits.count + zeros <= 40 else { return nil }
    return (isNegative ? "-" : "") + String(decoding: digits, as: UTF8.self)
      + String(repeating: "0", count: zeros)
  }

  /// Up to 19 digits with no exponent are a quotient of two integers, which can be rounded exactly.
  private var shortMagnitude: Double? {
    let first = isNegative ? 1 : 0
    guard bytes.count - first <= 20 else { return nil }
    var digits: UInt64 = 0
    let point = appendDigits(from: first, to: &digits)
    if point == bytes.count { return point - first < 20 ? Double(digits) : nil }
    guard bytes[point] == ".", appendFraction(from: point + 1, to: &digits) else {
      return nil
    }
    let divisor = Self.powersOfTen[bytes.count - point - 1]
    // Both fit in a `Double` exactly, so one division rounds correctly.
    if digits < 1 << 53 { return Double(Int64(digits)) / Double(divisor) }
    // Scale so that the quotient has 62 or 63 bits; its lowest bit records any remainder.
    let shift = 62 + digits.leadingZeroBitCount - divisor.leadingZeroBitCount
    let (quotient, remainder) = divisor.dividingFullWidth((digits >> (64 - shift), digits << shift))
    return Double(Int64(quotient | (remainder == 0 ? 0 : 1)))
      * Double(bitPattern: UInt64(1023 - shift) << 52)
  }

  /// Returns where the digits end.
  @inline(__always)
  private func appendDigits(from start: Int, to value: inout UInt64) -> Int {
    var end = start
    while end < bytes.count, bytes[end].isDigit {
      value = value &* 10 &+ UInt64(bytes[end] &- 0x30)
      end &+= 1
    }
    return end
  }

  /// Appends the rest eight digits at a time, if it is all digits.
  @inline(__always)
  private func appendFraction(from start: Int, to value: inout UInt64) -> Bool {
    guard bytes.count >= 8, let base = bytes.baseAddress else {
      return appendDigits(from: start, to: &value) == bytes.count
    }
    var position = start
    while position < bytes.count {
      let taken = min(8, bytes.count &- position)
      var word = UnsafeRawPointer(base + min(position, bytes.count &- 8)).loadUnaligned(
        as: UInt64.self)
      // The last word overlaps what came before, which becomes leading zeros.
      word =
        (word.littleEndian ^ 0x3030_3030_3030_3030)
        & (.max &<< UInt64(truncatingIfNeeded: 64 &- 8 &* taken))
      guard word & 0xF0F0_F0F0_F0F0_F0F0 == 0 else { return false }
      // Pairs of digits are joined, then fours, then all.
      word = (word &* 10 &+ word >> 8) & 0x00FF_00FF_00FF_00FF
      word = (word &* 100 &+ word >> 16) & 0x0000_FFFF_0000_FFFF
      word = (word &* 10000 &+ word >> 32) & 0xFFFF_FFFF
      value = value &* Self.powersOfTen[taken] &+ word
      position &+= 8
    }
    return true
  }
}

extension SIMD4<Double> {
  /// Reads a list such as `-1.5,2,3,4`, which is quicker than reading it as JSON. Nil if it holds
  /// anything but four numbers of that form, such as a blank or an exponent.
  package init?(plainNumbers list: String) {
    self = .zero
    var list = list
    let isPlain = list.withUTF8 { text in
      var start = 0
      for index in indices {
        guard start < text.count else { return false }
        let end = text[start...].firstIndex(of: UInt8(ascii: ",")) ?? text.count
        let number = NumberText(plain: UnsafeBufferPointer(rebasing: text[start..<end]))
        guard let value = number?.double else { return false }
        (self[index], start) = (value, end + 1)
      }
      return start > text.count
    }
    guard isPlain else { return nil }
  }
}

extension NumberText {
  fileprivate init?(plain bytes: UnsafeBufferPointer<UInt8>) {
    let digits = bytes.dropFirst(bytes.first == UInt8(ascii: "-") ? 1 : 0)
    let whole = digits.prefix(while: \.isDigit)
    let rest = bytes[whole.endIndex...]
    guard whole.count == 1 || whole.count > 1 && whole.first != UInt8(ascii: "0"),
      rest.isEmpty
        || rest.count > 1 && rest.first == UInt8(ascii: ".")
          && rest.dropFirst().allSatisfy(\.isDigit)
    else { return nil }
    self.init(bytes: bytes)
  }
}
