/// One backslash escape in a string. A surrogate pair counts as one.
struct JSONEscape {
  let scalar: Unicode.Scalar
  private(set) var length = 2

  /// Reads the escape whose backslash is at `bytes`. It stops at the first byte that does not fit.
  init?(at bytes: UnsafePointer<UInt8>) {
    switch Unicode.Scalar(bytes[1]) {
    case "\"", "\\", "/": scalar = Unicode.Scalar(bytes[1])
    case "b": scalar = "\u{8}"
    case "f": scalar = "\u{C}"
    case "n": scalar = "\n"
    case "r": scalar = "\r"
    case "t": scalar = "\t"
    default:
      guard var value = Self.codeUnit(at: bytes) else { return nil }
      length = 6
      if (0xD800...0xDBFF).contains(value) {
        guard let low = Self.codeUnit(at: bytes + 6), (0xDC00...0xDFFF).contains(low) else {
          return nil
        }
        value = 0x10000 + (value - 0xD800) << 10 + (low - 0xDC00)
        length = 12
      }
      guard let scalar = Unicode.Scalar(value) else { return nil }
      self.scalar = scalar
    }
  }

  private static func codeUnit(at bytes: UnsafePointer<UInt8>) -> UInt32? {
    guard bytes[0] == "\\", bytes[1] == "u" else { return nil }
    var value: UInt32 = 0
    for offset in 2..<6 {
      guard let digit = bytes[offset].hexDigitValue else { return nil }
      value = value << 4 | UInt32(digit)
    }
    return value
  }
}
