/// Finds the value for a property. It is not generic, so the compiler can optimise it in full.
struct ObjectMembers {
  let object: ValueDecoder
  private let paths: [String: JSONPath]?
  private let usesSnakeCase: Bool
  /// Only for an object too large to search once for each of its keys.
  private var indexes: [String: Int]?

  init(_ object: ValueDecoder, keyType: Any.Type) throws {
    self.object = object
    paths = object.mapping?.keyType == ObjectIdentifier(keyType) ? object.mapping?.paths : nil
    usesSnakeCase = object.context.usesSnakeCase && object.mapping !== Mapping.verbatim
    let node = object.node
    guard node.kind == .object || object.mapping?.usesSelf == true else {
      throw object.mismatch("an object", type: [String: Any].self)
    }
    if node.count > 128 {
      indexes = Dictionary(node.members.lazy.map { ($0.key, $0.value.index) }) { $1 }
    }
  }

  /// The names of the properties that have a value.
  var names: [String] {
    var seen: Set<String> = []
    let mapped = (paths ?? [:]).keys.sorted().filter { (try? find($0)) != nil }
    let own = object.node.members.map(\.key).filter { paths?[$0] == nil }
    // Which property a converted key came from is a guess, so both spellings are offered.
    let guesses = usesSnakeCase ? own.map(\.camelCased) : []
    return (mapped + own + guesses).filter { seen.insert($0).inserted }
  }

  func find(_ name: String) throws -> ValueDecoder? {
    if let path = paths?[name] { return try object.decoder(at: path) }
    let context = object.context
    guard context.document.firstByte(object.index) == "{" else { return nil }
    let key = usesSnakeCase ? context.cache.snakeCased(name) : name
    let index =
      if let indexes { indexes[key] } else { context.document.member(key, of: object.index) }
    return index.map { ValueDecoder(context: context, index: $0) }
  }

  @inline(__always)
  func require(_ key: some CodingKey) throws -> ValueDecoder {
    guard let found = try find(key.stringValue) else { throw absence(of: key) }
    return found
  }

  @inline(__always)
  func optional(_ key: some CodingKey, as type: Any.Type) throws -> ValueDecoder? {
    try find(key.stringValue).flatMap { $0.isNil(as: type) ? nil : $0 }
  }

  private func absence(of key: any CodingKey) -> DecodingError {
    let name = key.stringValue
    let spelling = paths?[name]?.text ?? (usesSnakeCase ? name.snakeCased : name)
    return object.absence(of: spelling == name ? key : PathKey(spelling))
  }
}
