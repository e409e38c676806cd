/// A borrowed stretch of a URL. Every request is cut up this way, and `Substring` is slow at it.
struct URLText {
  private var bytes: UnsafeBufferPointer<UInt8>

  init(_ bytes: UnsafeBufferPointer<UInt8>) {
    self.bytes = bytes
  }

  /// Removes and returns what precedes the separator, and drops that too. All, if there is none.
  mutating func take(upTo separator: Unicode.Scalar) -> URLText {
    let end = bytes.firstIndex(of: UInt8(ascii: separator)) ?? bytes.count
    defer { bytes = UnsafeBufferPointer(rebasing: bytes[min(end + 1, bytes.count)...]) }
    return URLText(UnsafeBufferPointer(rebasing: bytes[..<end]))
  }

  /// Removes and returns the next part that is not empty.
  mutating func nextPart(separator: Unicode.Scalar) -> URLText? {
    while !bytes.isEmpty {
      let part = take(upTo: separator)
      if !part.bytes.isEmpty { return part }
    }
    return nil
  }

  var unescaped: String? { PercentEncoding.decode(bytes) }
}
