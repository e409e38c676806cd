/// The path and query of a request line, unescaped part by part so that `%2F` splits nothing.
package struct RequestTarget: Hashable, Sendable {
  package var path: [String] = []
  package var query: Query = [:]

  /// Nil for a broken escape, or one that is not UTF-8. Empty segments are dropped.
  package init?(_ text: String) {
    var text = text
    guard text.withUTF8({ read(URLText($0)) }) else { return nil }
  }

  private mutating func read(_ text: URLText) -> Bool {
    var rest = text
    var segments = rest.take(upTo: "?")
    path.reserveCapacity(6)
    while let escaped = segments.nextPart(separator: "/") {
      guard let segment = escaped.unescaped else { return false }
      path.append(segment)
    }
    return query.append(encoded: rest)
  }
}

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
