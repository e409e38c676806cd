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
