/// Finds the value for a property.
///
/// It is not generic, so the compiler can optimise it in full. It holds one reference, because
/// the standard library copies it for every property.
struct ObjectMembers {
  private struct Naming: OptionSet {
    static let paths = Naming(rawValue: 1)
    static let snakeCase = Naming(rawValue: 2)
    /// The value is too large to search for each key, or is not an object.
    static let unusual = Naming(rawValue: 4)

    let rawValue: UInt8
  }

  let object: ValueDecoder
  /// Empty in the commonest case, which has a quick way.
  private var naming: Naming

  @inline(__always)
  init(_ object: ValueDecoder, keyType: Any.Type) throws {
    let context = object.context
    let isObject = context.document.firstByte(object.index) == "{"
    self.object = object
    naming = context.usesSnakeCase ? .snakeCase : []
    if object.mapping != 0, let mapping = context.cache[mapping: object.mapping] {
      if mapping.keyType == ObjectIdentifier(keyType) { naming.insert(.paths) }
      if mapping === Mapping.verbatim { naming.remove(.snakeCase) }
    }
    if !isObject || !context.document.isSmall(object.index) { naming.insert(.unusual) }
    guard isObject || context.cache[mapping: object.mapping]?.usesSelf == true else {
      throw object.mismatch("an object", type: [String: Any].self)
    }
  }

  private var usesSnakeCase: Bool { naming.contains(.snakeCase) }

  private var paths: [String: JSONPath]? {
    naming.contains(.paths) ? object.context.cache[mapping: object.mapping]?.paths : nil
  }

  /// The names of the properties that may have a value.
  var names: [String] {
    var seen: Set<String> = []
    let own = object.node.members.map(\.key)
    // Which property a converted key came from is a guess, so both spellings are offered.
    let guesses = usesSnakeCase ? own.map(\.camelCased) : []
    return ((paths ?? [:]).keys.sorted() + own + guesses).filter { seen.insert($0).inserted }
  }

  @inline(__always)
  func find(_ name: String) throws -> ValueDecoder? {
    guard naming.isEmpty else { return try findIndirectly(name) }
    guard let index = object.context.member(name, ofSmall: object.index) else { return nil }
    return object.moved(to: index)
  }

  // The quick way to the commonest values, which makes no decoder and so counts no references.
  // Nil leaves the value, or the error, to the usual way.

  @inline(never)
  func plainString(_ name: String) -> String? { plain(name) { $0.string($1) } }
  @inline(never)
  func plainInt(_ name: String) -> Int? { plain(name) { $0.number($1)?.integer() } }
  @inline(never)
  func plainDouble(_ name: String) -> Double? { plain(name) { $0.number($1)?.double } }

  @inline(__always)
  private func plain<T>(_ name: String, _ read: (JSONDocument, Int) -> T?) -> T? {
    guard naming.isEmpty, let index = object.context.member(name, ofSmall: object.index) else {
      return nil
    }
    return read(object.context.document, index)
  }

  @inline(never)
  func require(_ key: some CodingKey) throws -> ValueDecoder {
    guard let found = try find(key.stringValue) else { throw absence(of: key) }
    return found
  }

  @inline(never)
  func optional(_ name: String, as type: Any.Type) throws -> ValueDecoder? {
    guard let found = try find(name), !found.isNil(as: type) else { return nil }
    return found
  }

  @inline(never)
  private func findIndirectly(_ name: String) throws -> ValueDecoder? {
    if let path = paths?[name] { return try object.decoder(at: path) }
    let context = object.context
    guard context.document.firstByte(object.index) == "{" else { return nil }
    let key = usesSnakeCase ? context.cache.snakeCased(name) : name
    return context.member(key, of: object.index).map { object.moved(to: $0) }
  }

  private func absence(of key: any CodingKey) -> DecodingError {
    let name = key.stringValue
    let spelling = paths?[name]?.text ?? (usesSnakeCase ? name.snakeCased : name)
    return object.absence(of: spelling == name ? key : PathKey(spelling))
  }
}
