public import Foundation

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

  /// Makes a query from values of any kind, as in `Query(["page": 2, "tag": ["a", "b"]])`.
  ///
  /// A nil is left out, and an array repeats its name.
  public init(_ values: KeyValuePairs<String, (any QueryValue)?>) {
    items = values.flatMap { name, value in
      (value?.queryTexts ?? []).map { Item(name: name, value: $0) }
    }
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

/// A value that can go in a query. An enum with a raw value needs only to declare it.
public protocol QueryValue {
  /// The unescaped text of each pair that stands for the value.
  var queryTexts: [String] { get }
}

extension QueryValue where Self: LosslessStringConvertible {
  /// The value's description.
  public var queryTexts: [String] { [description] }
}

extension QueryValue where Self: RawRepresentable, RawValue: QueryValue {
  /// The raw value.
  public var queryTexts: [String] { rawValue.queryTexts }
}

extension String: QueryValue {}
extension Substring: QueryValue {}
extension Bool: QueryValue {}
extension Float: QueryValue {}
extension Double: QueryValue {}
extension Int: QueryValue {}
extension Int8: QueryValue {}
extension Int16: QueryValue {}
extension Int32: QueryValue {}
extension Int64: QueryValue {}
extension UInt: QueryValue {}
extension UInt8: QueryValue {}
extension UInt16: QueryValue {}
extension UInt32: QueryValue {}
extension UInt64: QueryValue {}

extension Decimal: QueryValue {
  /// Every digit.
  public var queryTexts: [String] { [description] }
}

extension Date: QueryValue {
  /// ISO 8601, in UTC.
  public var queryTexts: [String] { [ISO8601.string(from: self)] }
}

extension UUID: QueryValue {
  /// In lower case.
  public var queryTexts: [String] { [uuidString.lowercased()] }
}

extension URL: QueryValue {
  /// The whole URL.
  public var queryTexts: [String] { [absoluteString] }
}

extension Array: QueryValue where Element: QueryValue {
  /// Each element in turn.
  public var queryTexts: [String] { flatMap(\.queryTexts) }
}
