/// Decodes an array's elements in turn.
struct ArrayDecoder: UnkeyedDecodingContainer {
  private let context: DecodingContext
  private let array: UInt32
  private var upcoming: UInt32
  private let total: UInt32
  private var taken: UInt32 = 0

  @inline(__always)
  init(_ decoder: ValueDecoder) throws {
    let node = decoder.node
    context = decoder.context
    array = UInt32(node.index)
    switch (node.kind, decoder.arraySource) {
    case (.array, _): (upcoming, total) = (array + 1, UInt32(node.count))
    case (.object, .objectValues): (upcoming, total) = (array + 2, UInt32(node.count))
    case (let kind, .singleValue) where context.isLenient && kind != .null:
      (upcoming, total) = (array, 1)
    default: throw decoder.mismatch("an array", type: [Any].self)
    }
  }

  var count: Int? { Int(total) }
  var currentIndex: Int { Int(taken) }
  var isAtEnd: Bool { taken == total }
  var codingPath: [any CodingKey] { context.document.path(to: Int(array)) }

  /// Reads the next element, and moves past it only if that succeeds.
  @inline(__always)
  mutating func take<T>(_ read: (ValueDecoder) throws -> T) throws -> T {
    let value = try read(peek())
    let keyWidth = context.document.firstByte(Int(array)) == "{" ? 1 : 0
    upcoming = UInt32(context.document.next(after: Int(upcoming)) + keyWidth)
    taken += 1
    return value
  }

  @inline(__always)
  private func peek() throws -> ValueDecoder {
    guard !isAtEnd else {
      throw DecodingError.valueNotFound(
        Any.self,
        .init(
          codingPath: codingPath + [PathKey(currentIndex)],
          debugDescription: "expected a value, found the end of the array"))
    }
    var decoder = ValueDecoder(context: context, index: Int(upcoming))
    // Wrapping a value twice would send a recursive model round for ever.
    if upcoming == array { decoder.arraySource = .arrayOnly }
    return decoder
  }

  mutating func decodeNil() throws -> Bool { try peek().decodeNil() && take { _ in true } }

  mutating func decode<T: Decodable>(_ type: T.Type) throws -> T {
    try take { try $0.decode(type) }
  }

  mutating func nestedContainer<Key: CodingKey>(
    keyedBy type: Key.Type
  ) throws -> KeyedDecodingContainer<Key> {
    try take { try $0.container(keyedBy: type) }
  }

  mutating func nestedUnkeyedContainer() throws -> any UnkeyedDecodingContainer {
    try take { try $0.unkeyedContainer() }
  }

  mutating func superDecoder() throws -> any Decoder { try take { $0 } }
}
