/// Header fields in order. Names match without regard to case.
public struct HTTPHeaders: Hashable, Sendable, ExpressibleByDictionaryLiteral {
  /// One header line.
  public struct Field: Hashable, Sendable {
    /// The name, as it was written.
    public let name: String
    /// The text after the colon.
    public let value: String
  }

  /// Every field, in order.
  public private(set) var fields: [Field]

  /// Makes headers from names and values.
  public init(dictionaryLiteral elements: (String, String)...) {
    fields = []
    for (name, value) in elements { append(name, value) }
  }

  /// The first value with this name. Setting it replaces every field with the name.
  public subscript(name: String) -> String? {
    get { fields.first { Self.match($0.name, name) }?.value }
    set {
      fields.removeAll { Self.match($0.name, name) }
      if let newValue { append(name, newValue) }
    }
  }

  /// Adds a field, keeping any others with its name.
  public mutating func append(_ name: String, _ value: String) {
    // Growing by one, two and four would take three allocations for each request and each reply.
    if fields.isEmpty { fields.reserveCapacity(8) }
    fields.append(Field(name: name, value: value))
  }

  private static func match(_ first: String, _ second: String) -> Bool {
    first.utf8.count == second.utf8.count
      && first.utf8.elementsEqual(second.utf8) { $0 | 0x20 == $1 | 0x20 }
  }
}
