package import Foundation
import RestRouting

extension [UInt8] {
  /// Reads pairs of hexadecimal digits, passing over any of the `separators`.
  package init?(hex text: some StringProtocol, separators: String = "") {
    self = []
    reserveCapacity(text.utf8.count / 2)
    var high: UInt8?
    for byte in text.utf8 {
      guard let digit = byte.hexDigitValue else {
        if separators.utf8.contains(byte) { continue }
        return nil
      }
      if let high { append(high << 4 | digit) }
      high = high == nil ? digit : nil
    }
    if high != nil { return nil }
  }
}

extension Sequence<UInt8> {
  /// Two lower-case digits for each byte.
  package var hex: String {
    var digits: [UInt8] = []
    digits.reserveCapacity(2 * underestimatedCount)
    for byte in self {
      digits.append(hexDigit(byte >> 4))
      digits.append(hexDigit(byte & 15))
    }
    return String(decoding: digits, as: UTF8.self)
  }

  /// The number that these bytes spell, most significant first.
  var bigEndianValue: UInt64 {
    reduce(0) { $0 << 8 | UInt64($1) }
  }
}

/// Without a branch, which the random digits of a UUID would mislead.
func hexDigit(_ value: UInt8) -> UInt8 {
  let isLetter: UInt8 = (9 &- value) >> 7
  return value &+ UInt8(ascii: "0") &+ isLetter &* 39
}

/// Eight lower-case digits at a time, each in a byte of a word, the first in the highest.
extension UInt32 {
  private static var ones: UInt64 { 0x0101_0101_0101_0101 }

  init?(hexDigits digits: UInt64) {
    var word = ((digits & (15 * Self.ones)) &+ (digits >> 6 & Self.ones) &* 9) & (15 * Self.ones)
    word = (word | word >> 4) & 0x00FF_00FF_00FF_00FF
    word = (word | word >> 8) & 0x0000_FFFF_0000_FFFF
    self.init(truncatingIfNeeded: word | word >> 16)
    guard hexDigits == digits else { return nil }
  }

  var hexDigits: UInt64 {
    var word = UInt64(self)
    word = (word | word << 16) & 0x0000_FFFF_0000_FFFF
    word = (word | word << 8) & 0x00FF_00FF_00FF_00FF
    word = (word | word << 4) & (15 * Self.ones)
    let letters = (word &+ 6 * Self.ones) >> 4 & Self.ones
    return word &+ 0x30 * Self.ones &+ letters &* 39
  }
}

extension UUID {
  /// Reads 32 hexadecimal digits in either case, with or without dashes.
  package init(parsing text: some StringProtocol) throws(InvalidValue) {
    guard text.utf8.count <= 36, let bytes = [UInt8](hex: text, separators: "-"), bytes.count == 16
    else { throw InvalidValue("uuid \(text.quoted) is not 32 hexadecimal digits") }
    self.init(bytes: bytes)
  }

  /// Reads the first 16 bytes.
  package init(bytes b: [UInt8]) {
    self.init(
      uuid: (
        b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7], b[8], b[9], b[10], b[11], b[12], b[13],
        b[14], b[15]
      ))
  }

  package var bytes: [UInt8] {
    withUnsafeBytes(of: uuid, Array.init)
  }

  /// The registry's spelling: lower case, with dashes.
  package var lowercased: String {
    var digits: [UInt8] = []
    digits.reserveCapacity(36)
    for (offset, byte) in bytes.enumerated() {
      if (4...10).contains(offset), offset.isMultiple(of: 2) { digits.append(UInt8(ascii: "-")) }
      digits.append(hexDigit(byte >> 4))
      digits.append(hexDigit(byte & 15))
    }
    return String(decoding: digits, as: UTF8.self)
  }
}
