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
