import Foundation

/// A value that stays JSON until it is first read, and is then mapped once.
///
/// Read its properties as if it were the value, with `try`. Copies share the work. It keeps its
/// whole response in memory, so use `compacted()` for one that you keep long.
/// Decoders other than `Mapper` decode it at once.
@dynamicMemberLookup
public struct Lazy<Value: Decodable & Sendable>: Sendable {
  private enum Content {
    case ghost(Ghost)
    indirect case value(Value)
  }

  private var content: Content

  /// Wraps a value that needs no mapping.
  public init(_ value: Value) {
    content = .value(value)
  }

  private init(source: Ghost.Source, index: Int) {
    content = .ghost(Ghost(source: source, index: index))
  }

  /// Whether the value can be read without mapping it.
  public var isMapped: Bool { ghost?.isMapped ?? true }

  /// The value, mapped on this thread if need be. Throws `MappingError` if the JSON does not fit.
  public func get() throws -> Value { try resolve(isLate: true) }

  /// A property of the value.
  public subscript<Member>(dynamicMember property: KeyPath<Value, Member>) -> Member {
    get throws { try get()[keyPath: property] }
  }

  /// The value, mapped away from the caller's actor if need be.
  @concurrent @discardableResult
  public func load() async throws -> Value { try resolve(isLate: false) }

  /// Changes the value, mapping it first. Other copies keep the old one.
  public mutating func update(_ change: (inout Value) throws -> Void) throws {
    var value = try get()
    try change(&value)
    content = .value(value)
  }

  /// An unmapped copy that holds only its own JSON, and not the rest of the response.
  public func compacted() -> Lazy {
    guard let ghost, let node = try? ghost.node.detached() else { return self }
    let source = Ghost.Source(document: node.document, mapper: ghost.source.mapper)
    return Lazy(source: source, index: node.index)
  }

  fileprivate func resolve(isLate: Bool) throws -> Value {
    switch content {
    case .ghost(let ghost): try ghost.value(as: Value.self, isLate: isLate)
    case .value(let value): value
    }
  }

  private var ghost: Ghost? { if case .ghost(let ghost) = content { ghost } else { nil } }
}

extension Lazy: Decodable {
  /// Notes where the value's JSON is.
  public init(from decoder: any Decoder) throws {
    guard let decoder = decoder as? ValueDecoder else {
      self.init(try decoder.singleValueContainer().decode(Value.self))
      return
    }
    let context = decoder.context
    if !context.mapper.isForStorage {
      self.init(source: context.ghostSource, index: decoder.index)
    } else if let json = decoder.node["source"] {
      self.init(source: context.ghostSource, index: json.index)
    } else if let member = decoder.node["member"]?.members.first(where: { _ in true }) {
      self.init(source: context.ghostSource, index: member.value.index)
    } else {
      self.init(try decoder.decode(Value.self, at: JSONPath("value")))
    }
  }
}

extension Lazy: Encodable where Value: Encodable {
  /// Writes the original JSON, without mapping it, unless the value has been changed.
  public func encode(to encoder: any Encoder) throws {
    guard var encoder = encoder as? ValueEncoder else {
      var container = encoder.singleValueContainer()
      return try container.encode(get())
    }
    if encoder.context.mapper.isForStorage {
      let place = encoder.target.descendant(at: storagePath)
      encoder = ValueEncoder(context: encoder.context, target: place)
    }
    switch content {
    case .ghost(let ghost): encoder.write { $0.raw(ghost.node.bytes) }
    case .value(let value): try encoder.encode(value)
    }
  }

  /// A model that takes a property from `@key` is stored under its key, to be read as it was.
  private var storagePath: [String] {
    guard let node = ghost?.node else { return ["value"] }
    guard (Value.self as? any Mapped.Type)?.mapping.usesKey == true, let key = node.key?.string
    else { return ["source"] }
    return ["member", key]
  }
}

extension Lazy: Equatable, Hashable where Value: Encodable {
  /// Compares the JSON byte for byte, and so maps nothing. White space makes a difference.
  public static func == (first: Self, second: Self) -> Bool { first.json == second.json }

  /// Hashes the JSON.
  public func hash(into hasher: inout Hasher) { hasher.combine(json) }

  private var json: [UInt8]? {
    ghost?.node.bytes ?? (try? Array(Mapper().encode(self)))
  }
}

extension Sequence where Self: Sendable {
  /// Maps a lazy property of every element, away from the caller's actor.
  @concurrent
  public func prefetch<Value>(_ property: @Sendable (Element) -> Lazy<Value>?) async throws {
    for (position, element) in enumerated() {
      if position.isMultiple(of: 256) { await Task.yield() }
      try Task.checkCancellation()
      _ = try property(element)?.resolve(isLate: false)
    }
  }
}

extension JSONNode {
  /// The same value in a document of its own, under the same key and with the same path.
  fileprivate func detached() throws -> JSONNode {
    guard let key else {
      return try JSONNode(parsing: bytes, maxDepth: .max, origin: path)
    }
    let text = Array("{".utf8) + key.bytes + ":".utf8 + bytes + "}".utf8
    return try JSONNode(parsing: text, maxDepth: .max, origin: path.dropLast()).node(2)
  }
}
