/// Where one key, value or closing bracket lies in a document.
///
/// | Token | `start` | `link` |
/// |---|---|---|
/// | Key or scalar | its first byte | the byte after it, plus `escapeFlag` |
/// | Opening bracket | its byte | the token after the closing bracket, plus `containerFlag` |
/// | Closing bracket | the byte after it | the number of members |
struct JSONToken {
  /// Marks a string that has a backslash in it.
  static let escapeFlag: UInt32 = 1 << 30
  static let containerFlag: UInt32 = 1 << 31

  var start: UInt32
  var link: UInt32

  /// The link without its flags.
  @inline(__always)
  var target: Int { Int(link & (Self.escapeFlag - 1)) }
}
