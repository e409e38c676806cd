/// Encodes an object's members, each at the path that the model's mapping gives it.
struct ObjectEncoder<Key: CodingKey>: KeyedEncodingContainerProtocol {
  let object: ValueEncoder

  var codingPath: [any CodingKey] { object.codingPath }

  func encodeNil(forKey key: Key) { member(key).encodeNil() }
  func encode<T: Encodable>(_ value: T, forKey key: Key) throws { try member(key).encode(value) }

  func nestedContainer<Nested: CodingKey>(
    keyedBy type: Nested.Type, forKey key: Key
  ) -> KeyedEncodingContainer<Nested> {
    member(key).container(keyedBy: type)
  }

  func nestedUnkeyedContainer(forKey key: Key) -> any UnkeyedEncodingContainer {
    member(key).unkeyedContainer()
  }

  func superEncoder() -> any Encoder { member(PathKey("super")) }
  func superEncoder(forKey key: Key) -> any Encoder { member(key) }

  private func member(_ key: some CodingKey) -> ValueEncoder {
    ValueEncoder(context: object.context, target: target(named: key.stringValue))
  }

  private func target(named name: String) -> EncodedValue {
    let target = object.target
    guard let mapping else { return target.member(spelling(of: name)) }
    if let keys = keys(of: name) { return target.property(name, at: keys) }
    let detached = EncodedValue(place: .init(key: PathKey(name), parent: target.place))
    if mapping.paths[name]?.steps == [.ownKey] { target.ownKey = detached }
    return detached
  }

  private var mapping: Mapping? {
    object.mapping?.keyType == ObjectIdentifier(Key.self) ? object.mapping : nil
  }

  /// Nil for a path that can only be read.
  private func keys(of name: String) -> [String]? {
    guard let path = mapping?.paths[name] else { return [spelling(of: name)] }
    return try? path.writableKeys()
  }

  private func spelling(of name: String) -> String {
    let converts = object.context.mapper.usesSnakeCase && object.mapping !== Mapping.verbatim
    return converts ? object.context.cache.snakeCased(name) : name
  }
}

// A nil is noted, since another property may still hold its old value. The standard library's
// methods would drop it unseen, and it has one for each of these types.
extension ObjectEncoder {
  func encodeIfPresent(_ value: Bool?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: String?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: Double?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: Float?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: Int?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: Int8?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: Int16?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: Int32?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: Int64?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: UInt?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: UInt8?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: UInt16?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: UInt32?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent(_ value: UInt64?, forKey key: Key) throws { try optional(value, key) }
  func encodeIfPresent<T: Encodable>(_ value: T?, forKey key: Key) throws {
    try optional(value, key)
  }

  private func optional(_ value: (some Encodable)?, _ key: Key) throws {
    if let value { return try member(key).encode(value) }
    if mapping != nil, let keys = keys(of: key.stringValue) {
      object.target.omitProperty(key.stringValue, at: keys)
    }
  }
}

/// Encodes an array's elements in turn.
struct ArrayEncoder: UnkeyedEncodingContainer {
  let array: ValueEncoder

  var codingPath: [any CodingKey] { array.codingPath }
  var count: Int { array.target.elements.count }

  func encodeNil() { next().encodeNil() }
  func encode<T: Encodable>(_ value: T) throws { try next().encode(value) }

  func nestedContainer<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
    next().container(keyedBy: type)
  }

  func nestedUnkeyedContainer() -> any UnkeyedEncodingContainer { next().unkeyedContainer() }
  func superEncoder() -> any Encoder { next() }

  private func next() -> ValueEncoder {
    ValueEncoder(context: array.context, target: array.target.appendElement())
  }
}
