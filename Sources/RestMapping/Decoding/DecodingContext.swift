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
  private var largeObjects: [Int: [String: Int]] = [:]

  init(document: JSONDocument, mapper: Mapper) {
    self.document = document
    self.mapper = mapper
    isLenient = mapper.coercion == .lenient && !mapper.isForStorage
    usesSnakeCase = mapper.usesSnakeCase
    cache = TypeCache(for: mapper)
  }

  /// Searches from just after the last match first, since models mostly ask in the order of the text.
  @inline(__always)
  func member(_ name: String, ofSmall object: Int) -> Int? {
    var name = name
    return name.withUTF8 { name in
      let resumed =
        cursor.object == object ? document.member(name, of: object, from: cursor.key) : nil
      guard let found = resumed ?? document.member(name, of: object, from: object &+ 1) else {
        return nil
      }
      cursor = (object, document.next(after: found))
      return found
    }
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
}
