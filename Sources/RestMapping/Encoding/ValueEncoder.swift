import Foundation

/// What the encoders of one document share. It stays on one thread.
final class EncodingContext {
  let mapper: Mapper
  var cache: TypeCache

  init(mapper: Mapper) {
    self.mapper = mapper
    cache = TypeCache(for: mapper)
  }
}

/// Encodes one value.
struct ValueEncoder: Encoder {
  let context: EncodingContext
  let target: EncodedValue
  var mapping: Mapping?

  var codingPath: [any CodingKey] { target.path }
  var userInfo: [CodingUserInfoKey: Any] { [:] }

  func container<Key: CodingKey>(keyedBy type: Key.Type) -> KeyedEncodingContainer<Key> {
    KeyedEncodingContainer(ObjectEncoder<Key>(object: self))
  }

  func unkeyedContainer() -> any UnkeyedEncodingContainer {
    target.shape = .array
    return ArrayEncoder(array: self)
  }

  func singleValueContainer() -> any SingleValueEncodingContainer { self }

  func write(_ body: (inout JSONWriter) -> Void) {
    var writer = JSONWriter()
    body(&writer)
    target.text = writer.bytes
    target.shape = .text
  }
}

extension ValueEncoder: SingleValueEncodingContainer {
  func encodeNil() { write { $0.raw("null") } }
  func encode(_ value: Bool) { write { $0.value(.bool(value)) } }
  func encode(_ value: String) { write { $0.string(value) } }
  func encode(_ value: Int) { write { $0.number(value) } }
  func encode(_ value: Int8) { writeNumber(value) }
  func encode(_ value: Int16) { writeNumber(value) }
  func encode(_ value: Int32) { writeNumber(value) }
  func encode(_ value: Int64) { writeNumber(value) }
  func encode(_ value: UInt) { writeNumber(value) }
  func encode(_ value: UInt8) { writeNumber(value) }
  func encode(_ value: UInt16) { writeNumber(value) }
  func encode(_ value: UInt32) { writeNumber(value) }
  func encode(_ value: UInt64) { writeNumber(value) }
  @available(iOS 18, macOS 15, tvOS 18, watchOS 11, visionOS 2, *)
  func encode(_ value: Int128) { writeNumber(value) }
  @available(iOS 18, macOS 15, tvOS 18, watchOS 11, visionOS 2, *)
  func encode(_ value: UInt128) { writeNumber(value) }

  func encode(_ value: Double) throws {
    guard value.isFinite else { throw inexpressible(value) }
    write { $0.number(value) }
  }

  /// Goes by way of text, because widening 0.1 would write 0.10000000149011612.
  func encode(_ value: Float) throws { try encode(Double(value.description) ?? .nan) }

  func encode<T: Encodable>(_ value: T) throws {
    guard target.place?.depth ?? 0 <= Mapper.maxDepth else {
      throw MappingError(.tooDeep, "the value is nested more than \(Mapper.maxDepth) levels deep")
    }
    func same<Value>(_ type: Value.Type) -> Value { unsafeBitCast(value, to: type) }
    switch context.cache.treatment(of: T.self) {
    case .string: encode(same(String.self))
    case .int: encode(same(Int.self))
    case .bool: encode(same(Bool.self))
    case .double: try encode(same(Double.self))
    case .date: try writeDate(same(Date.self))
    case .url: encode(same(URL.self).absoluteString)
    case .uuid: encode(same(UUID.self).uuidString.lowercased())
    case .data: encode(same(Data.self).base64EncodedString())
    case .decimal:
      guard same(Decimal.self).isFinite else { throw inexpressible(value) }
      writeNumber(same(Decimal.self))
    case .doubles, .strings, .array, .selectiveArray:
      try value.encode(to: self)
    case .keyedArray:
      try value.encode(to: self)
      try target.fileElementsByKey()
    case .model(let place):
      let mapping = context.cache[mapping: place]
      try value.encode(to: ValueEncoder(context: context, target: target, mapping: mapping))
      if mapping != nil { try target.placeProperties() }
    }
  }

  private func writeNumber(_ value: some CustomStringConvertible) {
    write { $0.raw(value.description.utf8) }
  }

  private func writeDate(_ date: Date) throws {
    switch context.mapper.dates {
    case .iso8601:
      guard ISO8601.canWrite(date) else {
        throw inexpressible("a date outside the years 0 to 9999")
      }
      write { $0.date(date) }
    case .secondsSince1970: try encode(date.timeIntervalSince1970)
    case .millisecondsSince1970: try encode((date.timeIntervalSince1970 * 1000).rounded())
    case .custom(_, let print): encode(print(date))
    }
  }

  private func inexpressible(_ value: Any) -> MappingError {
    MappingError(.invalid, "\(value) cannot be written as JSON", at: codingPath)
  }
}
