import Foundation

/// The storage of a `Lazy`. A list makes thousands, so it is small and not generic.
///
/// Sendable because `source.lock` guards `slot`, and a slot holds only Sendable values.
final class Ghost: @unchecked Sendable {
  /// What the ghosts of one response share.
  final class Source: Sendable {
    let document: JSONDocument
    let mapper: Mapper
    fileprivate let lock = NSLock()

    init(document: JSONDocument, mapper: Mapper) {
      self.document = document
      self.mapper = mapper
    }
  }

  /// Made at the first read. Its own lock lets different ghosts be mapped at the same time.
  private final class Slot {
    let lock = NSLock()
    var result: Result<Any, any Error>?
  }

  let source: Source
  private let index: Int
  private var slot: Slot?

  init(source: Source, index: Int) {
    self.source = source
    self.index = index
  }

  var node: JSONNode { JSONNode(document: source.document, index: index) }

  var isMapped: Bool {
    guard let slot = source.lock.withLock({ slot }) else { return false }
    return slot.lock.withLock { slot.result != nil }
  }

  func value<Value: Decodable & Sendable>(as type: Value.Type, isLate: Bool) throws -> Value {
    let slot = source.lock.withLock {
      let slot = self.slot ?? Slot()
      self.slot = slot
      return slot
    }
    return try slot.lock.withLock {
      if let result = slot.result, let value = try result.get() as? Value { return value }
      if isLate { source.mapper.lateMappings?.increment() }
      let result = Result { try source.mapper.decode(type, from: node) }
      slot.result = result.map { $0 as Any }
      return try result.get()
    }
  }
}

/// Counts the lazy values that were mapped by being read, rather than by `load` or `prefetch`.
///
/// Give one to a mapper in a test, to find a field that should have been eager.
/// It is Sendable because a lock guards the count.
public final class MappingCounter: @unchecked Sendable {
  private let lock = NSLock()
  private var total = 0

  /// Makes a counter at zero.
  public init() {}

  /// The number so far.
  public var count: Int { lock.withLock { total } }

  func increment() { lock.withLock { total += 1 } }
}
