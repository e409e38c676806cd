/// A URL's query parameters, in order and unescaped.
public struct Query: Hashable, Sendable, ExpressibleByDictionaryLiteral {
  /// One `name=value` pair.
  public struct Item: Hashable, Sendable {
    /// The text before the `=`.
    public let name: String
    /// The text after the `=`; empty when there is none.
    public let value: String
  }

  /// Every pair, in order.
  public private(set) var items: [Item]

  /// Makes a query from names and values.
  public init(dictionaryLiteral elements: (String, String)...) {
    items = elements.map(Item.init)
  }

  /// Reads the text after a URL's `?`. Nil for a broken escape, or one that is not UTF-8.
  package init?(encoded: Substring) {
    items = []
    var encoded = encoded
    guard encoded.withUTF8({ append(encoded: URLText($0)) }) else { return nil }
  }

  mutating func append(encoded: URLText) -> Bool {
    var rest = encoded
    while var pair = rest.nextPart(separator: "&") {
      guard let name = pair.take(upTo: "=").unescaped, let value = pair.unescaped else {
        return false
      }
      append(name, value)
    }
    return true
  }

  /// The last value with this name. Setting it replaces every pair with the name.
  public subscript(name: String) -> String? {
    get { items.last { $0.name == name }?.value }
    set {
      items.removeAll { $0.name == name }
      if let newValue { append(name, newValue) }
    }
  }

  /// Adds a pair, keeping any others with its name.
  public mutating func append(_ name: String, _ value: String) {
    items.append(Item(name: name, value: value))
  }

  /// The text to put after a URL's `?`.
  package var encoded: String {
    items.map { "\(PercentEncoding.encode($0.name))=\(PercentEncoding.encode($0.value))" }
      .joined(separator: "&")
  }
}
