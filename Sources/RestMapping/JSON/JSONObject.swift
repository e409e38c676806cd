/// A JSON object that keeps its keys in order. The order plays no part in equality.
public struct JSONObject: Sendable, ExpressibleByDictionaryLiteral {
  private var members = OrderedMembers<JSONValue>()

  /// Makes an empty object.
  public init() {}

  /// Makes an object from keys and values. Of several values for one key, the last wins.
  public init(_ pairs: some Sequence<(String, JSONValue)>) {
    for (key, value) in pairs { members[key] = value }
  }

  /// Makes an object from keys and values.
  public init(dictionaryLiteral elements: (String, JSONValue)...) {
    self.init(elements)
  }

  /// The value for a key. A new key goes last; setting nil removes the key.
  public subscript(key: String) -> JSONValue? {
    get { members[key] }
    set { members[key] = newValue }
  }
}

extension JSONObject: RandomAccessCollection {
  /// The position of the first member.
  public var startIndex: Int { 0 }
  /// The position after the last member.
  public var endIndex: Int { members.entries.count }
  /// The member at a position.
  public subscript(position: Int) -> (key: String, value: JSONValue) { members.entries[position] }
}

extension JSONObject: Hashable {
  /// Whether two objects have the same values for the same keys.
  public static func == (first: Self, second: Self) -> Bool {
    first.count == second.count && first.allSatisfy { second[$0.key] == $0.value }
  }

  /// Hashes the members without regard to their order.
  public func hash(into hasher: inout Hasher) {
    hasher.combine(Dictionary(uniqueKeysWithValues: members.entries))
  }
}

extension JSONObject: Codable {
  /// Reads any object.
  public init(from decoder: any Decoder) throws {
    if let decoder = decoder as? ValueDecoder {
      guard let object = decoder.node.value.object else { throw decoder.mismatch("an object") }
      self = object
    } else {
      let container = try decoder.container(keyedBy: PathKey.self)
      self.init(
        try container.allKeys.map {
          ($0.stringValue, try container.decode(JSONValue.self, forKey: $0))
        })
    }
  }

  /// Writes the members in order.
  public func encode(to encoder: any Encoder) throws {
    var container = encoder.container(keyedBy: PathKey.self)
    for (key, value) in self { try container.encode(value, forKey: PathKey(key)) }
  }
}
