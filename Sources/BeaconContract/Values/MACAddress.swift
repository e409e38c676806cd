/// A Bluetooth device address. Its text form is `c2:00:00:00:00:01`.
public struct MACAddress: Hashable, Sendable, LosslessStringConvertible, Codable {
  package let bits: UInt64

  package init(bits: UInt64) {
    self.bits = bits & 0xFFFF_FFFF_FFFF
  }

  /// Reads 12 hexadecimal digits, with or without separators.
  public init?(_ text: String) {
    guard let bytes = [UInt8](hex: text, separators: ":-. "), bytes.count == 6 else { return nil }
    bits = bytes.bigEndianValue
  }

  /// Six lower-case pairs of digits, between colons.
  public var description: String {
    (0..<6).map { [UInt8(truncatingIfNeeded: bits >> (40 - 8 * $0))].hex }.joined(separator: ":")
  }

  /// Decodes the text form.
  public init(from decoder: any Decoder) throws {
    let text = try decoder.singleValueContainer().decode(String.self)
    guard let address = MACAddress(text) else {
      throw InvalidValue("\(text.quoted) is not a MAC address of 12 hexadecimal digits")
    }
    self = address
  }

  /// Encodes the text form.
  public func encode(to encoder: any Encoder) throws {
    try description.encode(to: encoder)
  }
}
