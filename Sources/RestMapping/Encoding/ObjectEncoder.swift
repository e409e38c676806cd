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
    guard let mapping = object.mapping, mapping.keyType == ObjectIdentifier(Key.self),
      let path = mapping.paths[name]
    else {
      let converts = object.context.mapper.usesSnakeCase && object.mapping !== Mapping.verbatim
      return object.target.member(converts ? object.context.cache.snakeCased(name) : name)
    }
    if let keys = try? path.writableKeys() { return object.target.descendant(at: keys) }
    let detached = EncodedValue(place: .init(key: PathKey(name), parent: object.target.place))
    if path.steps == [.ownKey] { object.target.ownKey = detached }
    return detached
  }
}
