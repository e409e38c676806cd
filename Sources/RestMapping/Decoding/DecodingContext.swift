/// What the decoders of one document share. It stays on one thread.
final class DecodingContext {
  let document: JSONDocument
  let mapper: Mapper
  let isLenient: Bool
  let usesSnakeCase: Bool
  /// No access to it outlasts a call into a model, so the runtime need not watch for overlaps.
  @exclusivity(unchecked) var cache: TypeCache
  lazy var ghostSource = Ghost.Source(document: document, mapper: mapper.forResponses)
  @exclusivity(unchecked) private var cursor = (object: -1, key: 0)
  /// They refer back to this context, so there are none outside `reusingContainers`.
  @exclusivity(unchecked) private var spares: [(keyType: ObjectIdentifier, spare: AnyObject)] = []
  private var reusesContainers = false
  /// Nothing is kept for reuse until many values have been made, since most texts are short.
  @exclusivity(unchecked) private var valuesMade = 0
  @exclusivity(unchecked) private var recentStrings:
    [(hash: UInt32, token: UInt32, string: String)] = []
  private var largeObjects: [Int: [String: Int]] = [:]
  private var camelCasedObjects: [Int: [String: Int]] = [:]
  private var lastCamelCased = (object: -1, members: [String: Int]())

  init(document: JSONDocument, mapper: Mapper) {
    self.document = document
    self.mapper = mapper
    isLenient = mapper.coercion == .lenient && !mapper.isForStorage
    usesSnakeCase = mapper.usesSnakeCase
    cache = TypeCache(for: mapper)
  }

  func reusingContainers<T>(_ decode: () throws -> T) rethrows -> T {
    reusesContainers = true
    defer { (reusesContainers, spares) = (false, []) }
    return try decode()
  }

  @inline(__always)
  func container<Key>(for object: ValueDecoder, keyedBy type: Key.Type) throws
    -> KeyedDecodingContainer<Key>
  {
    for place in 0..<spares.count where spares[place].keyType == ObjectIdentifier(type) {
      let spare = unsafeDowncast(
        spares[place].spare, to: SpareContainer<KeyedDecodingContainer<Key>>.self)
      if spare.isFree { return try spare.moved(to: object, keyType: type) }
    }
    return try newContainer(for: object, keyedBy: type)
  }

  @inline(never)
  private func newContainer<Key>(for object: ValueDecoder, keyedBy type: Key.Type) throws
    -> KeyedDecodingContainer<Key>
  {
    let members = try ObjectMembers(object, keyType: type)
    let container = KeyedDecodingContainer(ObjectDecoder<Key>(members: members))
    if reusesContainers, countValueMade(), spares.count < 32 {
      spares.append((ObjectIdentifier(type), SpareContainer(container, members: members)))
    }
    return container
  }

  /// Returns whether there have been enough to start keeping them.
  private func countValueMade() -> Bool {
    valuesMade += 1
    return valuesMade > 200
  }

  /// Rows repeat many of their values, and finding a string again is quicker than making it.
  @inline(__always)
  func string(_ index: Int) -> String? {
    guard document.firstByte(index) == "\"" else { return nil }
    if recentStrings.isEmpty {
      guard countValueMade() else { return document.characters(index) }
      recentStrings = Array(repeating: (0, 0, ""), count: 256)
    }
    let hash = document.hash(ofString: index)
    let place = Int(hash >> 24)
    if recentStrings[place].hash == hash,
      document.haveSameText(Int(recentStrings[place].token), index)
    {
      return recentStrings[place].string
    }
    let string = document.characters(index)
    recentStrings[place] = (hash, UInt32(truncatingIfNeeded: index), string)
    return string
  }

  /// Searches from just after the last match first, since models mostly ask in the order of the text.
  @inline(__always)
  func member(_ name: String, ofSmall object: Int) -> Int? {
    let found = name.utf8.withContiguousStorageIfAvailable { member($0, ofSmall: object) }
    return found ?? member(bridged: name, ofSmall: object)
  }

  @inline(never)
  private func member(bridged name: String, ofSmall object: Int) -> Int? {
    Array(name.utf8).withUnsafeBufferPointer { member($0, ofSmall: object) }
  }

  @inline(__always)
  private func member(_ name: UnsafeBufferPointer<UInt8>, ofSmall object: Int) -> Int? {
    let resumed =
      cursor.object == object ? document.member(name, of: object, from: cursor.key) : nil
    guard let found = resumed ?? document.member(name, of: object, from: object &+ 1) else {
      return nil
    }
    cursor = (object, document.next(after: found))
    return found
  }

  /// Indexes a large object, since searching it once for each key would take quadratic time.
  func member(_ name: String, of object: Int) -> Int? {
    if document.isSmall(object) { return member(name, ofSmall: object) }
    if largeObjects[object] == nil {
      let members = JSONNode(document: document, index: object).members
      largeObjects[object] = Dictionary(members.map { ($0.key, $0.value.index) }) { $1 }
    }
    return largeObjects[object]?[name]
  }

  /// A property's name does not always give its key: `last4` may be `last_4`, or just `last4`.
  func member(snakeCasing name: String, of object: Int) -> Int? {
    member(cache.snakeCased(name), of: object) ?? camelCasedMembers(of: object)[name]
  }

  private func camelCasedMembers(of object: Int) -> [String: Int] {
    if lastCamelCased.object == object { return lastCamelCased.members }
    if let known = camelCasedObjects[object] { return known }
    let pairs = JSONNode(document: document, index: object).members
      .map { (cache.camelCased($0.key), $0.value.index) }
    lastCamelCased = (object, Dictionary(pairs) { $1 })
    if !document.isSmall(object) { camelCasedObjects[object] = lastCamelCased.members }
    return lastCamelCased.members
  }
}
