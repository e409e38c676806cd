/// The path and query of a request line, unescaped part by part so that `%2F` splits nothing.
package struct RequestTarget: Hashable, Sendable {
  package var path: [String]
  package var query: Query

  /// Nil for a broken escape, or one that is not UTF-8. Empty segments are dropped.
  package init?(_ text: String) {
    let bytes = text[...].utf8
    let mark = bytes.firstIndex(of: UInt8(ascii: "?")) ?? bytes.endIndex
    guard let query = Query(encoded: Substring(bytes[mark...].dropFirst())) else { return nil }
    self.query = query
    path = []
    for escaped in bytes[..<mark].split(separator: UInt8(ascii: "/")) {
      guard let segment = PercentEncoding.decode(escaped) else { return nil }
      path.append(segment)
    }
  }
}
