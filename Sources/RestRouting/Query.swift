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
    for pair in encoded.utf8.split(separator: UInt8(ascii: "&")) {
      let equals = pair.firstIndex(of: UInt8(ascii: "=")) ?? pair.endIndex
      guard let name = PercentEncoding.decode(pair[..<equals]),
        let value = PercentEncoding.decode(pair[equals...].dropFirst())
      else { return nil }
      append(name, value)
    }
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
