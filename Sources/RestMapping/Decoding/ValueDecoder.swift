import Foundation

/// Decodes one value. It is two words long, so that `any Decoder` holds it without allocating.
struct ValueDecoder: Decoder {
  /// What an array may be read from, besides an array.
  enum ArraySource: UInt8 {
    case arrayOnly, singleValue, objectValues
  }

  let context: DecodingContext
  private let token: UInt32
  /// The place of the model's mapping in the context's cache; zero for none.
  var mapping: UInt16 = 0
  var arraySource = ArraySource.singleValue

  @inline(__always)
  init(context: DecodingContext, index: Int) {
    self.context = context
    token = UInt32(truncatingIfNeeded: index)
  }

  init(_ node: JSONNode, mapper: Mapper) {
    self.init(context: DecodingContext(document: node.document, mapper: mapper), index: node.index)
  }

  var index: Int { Int(token) }
  var node: JSONNode { JSONNode(document: context.document, index: index) }
  var codingPath: [any CodingKey] { node.path }
  var userInfo: [CodingUserInfoKey: Any] { [:] }

  @inline(__always)
  func moved(to index: Int) -> ValueDecoder { ValueDecoder(context: context, index: index) }

  func container<Key: CodingKey>(keyedBy type: Key.Type) throws -> KeyedDecodingContainer<Key> {
    try context.container(for: self, keyedBy: type)
  }

  func unkeyedContainer() throws -> any UnkeyedDecodingContainer { try ArrayDecoder(self) }
  func singleValueContainer() -> any SingleValueDecodingContainer { self }

  func mismatch(_ expectation: String, type: Any.Type = JSONValue.self) -> DecodingError {
    node.mismatch(expectation, type: type)
  }

  /// The decoder of the value at a path, if there is one.
  func decoder(at path: JSONPath) throws -> ValueDecoder? {
    guard let found = try path.resolve(from: node) else { return nil }
    return found.document === context.document
      ? moved(to: found.index)
      : ValueDecoder(found, mapper: context.mapper)
  }

  /// Decodes the value at a path. If there is none, an optional is nil.
  func decode<T: Decodable>(_ type: T.Type, at path: JSONPath) throws -> T {
    if let decoder = try decoder(at: path) { return try decoder.decode(type) }
    if let optional = type as? any ExpressibleByNilLiteral.Type,
      let none = optional.init(nilLiteral: ()) as? T
    {
      return none
    }
    throw absence(of: PathKey(path.text))
  }

  func absence(of key: any CodingKey) -> DecodingError {
    .keyNotFound(key, .init(codingPath: codingPath, debugDescription: "a value is missing"))
  }
}

extension ValueDecoder: SingleValueDecodingContainer {
  func decodeNil() -> Bool { context.document.firstByte(index) == "n" }

  /// Whether an optional of this type is nil.
  func isNil(as type: Any.Type) -> Bool {
    decodeNil() || (context.isLenient && type != String.self && node.string?.isEmpty == true)
  }

  func decode(_ type: String.Type) throws -> String {
    if let value = context.string(index) { return value }
    guard context.isLenient, node.kind == .number || node.kind == .bool else {
      throw mismatch("a string", type: type)
    }
    return String(decoding: node.bytes, as: UTF8.self)
  }

  func decode(_ type: Bool.Type) throws -> Bool {
    guard let value = node.bool ?? coercedBool else { throw mismatch("true or false", type: type) }
    return value
  }

  func decode(_ type: Double.Type) throws -> Double {
    guard let value = context.document.number(index)?.double ?? coercedNumber?.double else {
      throw mismatch(node.kind == .number ? "a smaller number" : "a number", type: type)
    }
    return value
  }

  func decode(_ type: Float.Type) throws -> Float {
    guard let text = (coercedNumber ?? node).numberText, let value = Float(text), value.isFinite
    else { throw mismatch(node.kind == .number ? "a smaller number" : "a number", type: type) }
    return value
  }

  func decode(_ type: Int.Type) throws -> Int { try integer() }
  func decode(_ type: Int8.Type) throws -> Int8 { try integer() }
  func decode(_ type: Int16.Type) throws -> Int16 { try integer() }
  func decode(_ type: Int32.Type) throws -> Int32 { try integer() }
  func decode(_ type: Int64.Type) throws -> Int64 { try integer() }
  func decode(_ type: UInt.Type) throws -> UInt { try integer() }
  func decode(_ type: UInt8.Type) throws -> UInt8 { try integer() }
  func decode(_ type: UInt16.Type) throws -> UInt16 { try integer() }
  func decode(_ type: UInt32.Type) throws -> UInt32 { try integer() }
  func decode(_ type: UInt64.Type) throws -> UInt64 { try integer() }
  @available(iOS 18, macOS 15, tvOS 18, watchOS 11, visionOS 2, *)
  func decode(_ type: Int128.Type) throws -> Int128 { try integer() }
  @available(iOS 18, macOS 15, tvOS 18, watchOS 11, visionOS 2, *)
  func decode(_ type: UInt128.Type) throws -> UInt128 { try integer() }

  func decode<T: Decodable>(_ type: T.Type) throws -> T {
    // The treatment proves that the types are the same, and `as!` would be a slow runtime call.
    func same<Value>(_ value: Value) -> T { unsafeBitCast(value, to: type) }
    var decoder = self
    switch context.cache.treatment(of: type) {
    case .model(let mapping): decoder.mapping = mapping
    case .keyedArray: decoder.arraySource = .objectValues
    case .array(let array): return try array.decode(from: self, as: type)
    case .selectiveArray(let array):
      return try array.decodeKnown(from: self, as: type)
    case .string: return same(try decode(String.self))
    case .int: return same(try decode(Int.self))
    case .double: return same(try decode(Double.self))
    case .bool: return same(try decode(Bool.self))
    case .date: return same(try date())
    case .url: return same(try url())
    case .uuid: return same(try uuid())
    case .data: return same(try data())
    case .decimal: return same(try decimal())
    case .doubles: return same(try doubles() ?? array { try $0.decode(Double.self) })
    case .strings: return same(try array { try $0.decode(String.self) })
    }
    do {
      return try T(from: decoder)
    } catch {
      throw located(error)
    }
  }

  /// The quick way through an array of numbers alone, as coordinates are.
  private func doubles() -> [Double]? {
    let document = context.document
    guard document.firstByte(index) == "[" else { return nil }
    let count = document.count(index)
    var values: [Double] = []
    values.reserveCapacity(count)
    for element in index + 1..<index + 1 + count {
      guard let value = document.number(element)?.double else { return nil }
      values.append(value)
    }
    return values
  }

  /// Gives a model's own error a path.
  @inline(never)
  private func located(_ error: any Error) -> any Error {
    error as? DecodingError
      ?? .dataCorrupted(
        .init(codingPath: codingPath, debugDescription: "\(error)", underlyingError: error))
  }

  @inline(__always)
  private func integer<T: FixedWidthInteger>() throws -> T {
    if let value: T = context.document.number(index)?.integer() { return value }
    if let value: T = coercedNumber?.integer() { return value }
    let isWide = T.bitWidth >= 64 && T.isSigned && node.double.map { abs($0) > 9e18 } != true
    throw mismatch("a whole number" + (isWide ? "" : " from \(T.min) to \(T.max)"), type: T.self)
  }

  @inline(__always)
  func array<Element>(of element: (ValueDecoder) throws -> Element) throws -> [Element] {
    var elements = try ArrayDecoder(self)
    var result: [Element] = []
    // Many tiny elements must not reserve room for as many large models.
    let room = 8 * context.document.text(index).count / MemoryLayout<Element>.stride
    result.reserveCapacity(min(elements.count ?? 0, room))
    while !elements.isAtEnd { result.append(try elements.take(element)) }
    return result
  }
}
