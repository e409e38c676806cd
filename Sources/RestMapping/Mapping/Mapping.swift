/// A model whose properties do not all sit under their own names in JSON.
public protocol Mapped {
  /// The exceptions. Any property that is not listed uses its own name.
  static var mapping: Mapping { get }
}

/// Where a model's properties are in its JSON, for reading and for writing.
///
/// A path is a list of keys joined by dots, in which `\.` is a dot within a key. On an array, a
/// number picks one element and a key collects that key from every element. Also:
///
/// - `@count`, `@sum`, `@avg`, `@min`, `@max`, `@unionOfObjects`, `@distinctUnionOfObjects`,
///   `@unionOfArrays` and `@distinctUnionOfArrays` work on an array, as in `items.@sum.price`.
///   Such paths are left out when the model is written.
/// - `@key` is the key that the model is filed under. An array of such models is a JSON object.
/// - `@self` is the model's own JSON.
public final class Mapping: Sendable {
  /// Stands for the mapping of types whose keys are data, which no key style may change.
  static let verbatim = Mapping(keyType: Never.self, paths: [:])

  let keyType: ObjectIdentifier
  let paths: [String: JSONPath]
  /// Whether a property comes from `@key`.
  let usesKey: Bool
  /// Whether a property comes from `@self`, which lets the JSON be other than an object.
  let usesSelf: Bool

  private init(keyType: Any.Type, paths: [String: JSONPath]) {
    self.keyType = ObjectIdentifier(keyType)
    self.paths = paths
    usesKey = paths.values.contains { $0.steps == [.ownKey] }
    usesSelf = paths.values.contains { $0.text.hasPrefix("@self") }
  }

  /// Makes a mapping from a model's `CodingKeys` to their paths.
  public convenience init<Key: CodingKey>(_ keys: Key.Type, _ paths: KeyValuePairs<Key, String>) {
    self.init(
      keyType: keys,
      paths: Dictionary(paths.map { ($0.key.stringValue, JSONPath($0.value)) }) { $1 })
  }
}
