/// What the decoders of one document share. It stays on one thread.
final class DecodingContext {
  let document: JSONDocument
  let mapper: Mapper
  let isLenient: Bool
  let usesSnakeCase: Bool
  var cache: NamingCache

  init(document: JSONDocument, mapper: Mapper) {
    self.document = document
    self.mapper = mapper
    isLenient = mapper.coercion == .lenient && !mapper.isForStorage
    usesSnakeCase = mapper.usesSnakeCase
    cache = NamingCache(for: mapper)
  }
}
