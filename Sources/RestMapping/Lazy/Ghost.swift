import Foundation

/// The JSON of a lazy value, and the result of mapping it.
///
/// Sendable because `lock` guards `result`.
final class Ghost<Value: Decodable & Sendable>: @unchecked Sendable {
  let source: JSONNode
  let mapper: Mapper
  private let lock = NSLock()
  private var result: Result<Value, any Error>?

  init(source: JSONNode, mapper: Mapper) {
    self.source = source
    self.mapper = mapper
  }

  var isMapped: Bool { lock.withLock { result != nil } }

  func value(isLate: Bool) throws -> Value {
    try lock.withLock {
      if let result { return result }
      if isLate { mapper.lateMappings?.increment() }
      let mapped = Result { try mapper.decode(Value.self, from: source) }
      result = mapped
      return mapped
    }.get()
  }
}
