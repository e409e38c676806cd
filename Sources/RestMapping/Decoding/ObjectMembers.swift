/// Finds the value for a property.
///
/// It is not generic, so the compiler can optimise it in full.
final class ObjectMembers {
  private struct Naming: OptionSet {
    static let paths = Naming(rawValue: 1)
    static let snakeCase = Naming(rawValue: 2)
    /// The value is too large to search for each key, or is not an object.
    static let unusual = Naming(rawValue: 4)

    let rawValue: UInt8
  }

  private let context: DecodingContext
  @exclusivity(unchecked) private var index = 0
  @exclusivity(unchecked) private var mapping: UInt16 = 0
  /// Empty in the commonest case, which has a quick way.
  @exclusivity(unchecked) private var naming: Naming = []

  init(_ object: ValueDecoder, keyType: Any.Type) throws {
    context = object.context
    try move(to: object, keyType: keyType)
  }

  var object: ValueDecoder { ValueDecoder(context: context, index: index) }

  /// Turns to another object of the same context.
  func move(to object: ValueDecoder, keyType: Any.Type) throws {
    let isObject = context.document.firstByte(object.index) == "{"
    (index, mapping) = (object.index, object.mapping)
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
    naming.contains(.paths) ? context.cache[mapping: mapping]?.paths : nil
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
    guard let value = context.member(name, ofSmall: index) else { return nil }
    return ValueDecoder(context: context, index: value)
  }

  // The quick way to the commonest values, which makes no decoder and so counts no references.
  // Nil leaves the value, or the error, to the usual way.

  @inline(never)
  func plainString(_ name: String) -> String? { plain(name) { $0.string($1) } }
  @inline(never)
  func plainInt(_ name: String) -> Int? { plain(name) { $0.document.number($1)?.integer() } }
  @inline(never)
  func plainDouble(_ name: String) -> Double? { plain(name) { $0.document.number($1)?.double } }

  @inline(__always)
  private func plain<T>(_ name: String, _ read: (DecodingContext, Int) -> T?) -> T? {
    guard naming.isEmpty, let value = context.member(name, ofSmall: index) else {
      return nil
    }
    return read(context, value)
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
    guard context.document.firstByte(index) == "{" else { return nil }
    let found =
      usesSnakeCase
      ? context.member(snakeCasing: name, of: index) : context.member(name, of: index)
    return found.map { object.moved(to: $0) }
  }

  private func absence(of key: any CodingKey) -> DecodingError {
    let name = key.stringValue
    let spelling = paths?[name]?.text ?? (usesSnakeCase ? name.snakeCased : name)
    return object.absence(of: spelling == name ? key : PathKey(spelling))
  }
}
