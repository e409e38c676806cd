/// Decodes an object's members. The commonest types have methods of their own, for speed.
struct ObjectDecoder<Key: CodingKey>: KeyedDecodingContainerProtocol {
  let members: ObjectMembers

  var codingPath: [any CodingKey] { members.object.codingPath }
  var allKeys: [Key] { members.names.compactMap(Key.init(stringValue:)).filter(contains) }

  func contains(_ key: Key) -> Bool { (try? members.find(key.stringValue)) != nil }
  func decodeNil(forKey key: Key) throws -> Bool { try members.require(key).decodeNil() }

  func decode(_ type: String.Type, forKey key: Key) throws -> String {
    try members.plainString(key.stringValue) ?? members.require(key).decode(type)
  }

  func decodeIfPresent(_ type: String.Type, forKey key: Key) throws -> String? {
    try members.optional(key.stringValue, as: type)?.decode(type)
  }

  func decode(_ type: Int.Type, forKey key: Key) throws -> Int {
    try members.plainInt(key.stringValue) ?? members.require(key).decode(type)
  }

  func decodeIfPresent(_ type: Int.Type, forKey key: Key) throws -> Int? {
    try members.optional(key.stringValue, as: type)?.decode(type)
  }

  func decode(_ type: Double.Type, forKey key: Key) throws -> Double {
    try members.plainDouble(key.stringValue) ?? members.require(key).decode(type)
  }

  func decodeIfPresent(_ type: Double.Type, forKey key: Key) throws -> Double? {
    try members.optional(key.stringValue, as: type)?.decode(type)
  }

  func decode(_ type: Bool.Type, forKey key: Key) throws -> Bool {
    try members.require(key).decode(type)
  }

  func decodeIfPresent(_ type: Bool.Type, forKey key: Key) throws -> Bool? {
    try members.optional(key.stringValue, as: type)?.decode(type)
  }

  func decode<T: Decodable>(_ type: T.Type, forKey key: Key) throws -> T {
    try members.require(key).decode(type)
  }

  func decodeIfPresent<T: Decodable>(_ type: T.Type, forKey key: Key) throws -> T? {
    try members.optional(key.stringValue, as: type)?.decode(type)
  }

  func nestedContainer<Nested: CodingKey>(
    keyedBy type: Nested.Type, forKey key: Key
  ) throws -> KeyedDecodingContainer<Nested> {
    try members.require(key).container(keyedBy: type)
  }

  func nestedUnkeyedContainer(forKey key: Key) throws -> any UnkeyedDecodingContainer {
    try members.require(key).unkeyedContainer()
  }

  func superDecoder() throws -> any Decoder { try decoderOrNull("super") }
  func superDecoder(forKey key: Key) throws -> any Decoder { try decoderOrNull(key.stringValue) }

  private func decoderOrNull(_ name: String) throws -> ValueDecoder {
    try members.find(name)
      ?? ValueDecoder(
        JSONNode(derivedFrom: members.object.node, by: name) { $0.raw("null") },
        mapper: members.object.context.mapper)
  }
}

/// A keyed container that serves the next object too, once its last model has let go of it. The
/// standard library takes longer to make one than the mapper takes to read a small object.
///
/// It is generic over the whole container's type, so that it need not ask the runtime for that.
final class SpareContainer<Container> {
  @exclusivity(unchecked) private var container: Container
  private let members: ObjectMembers
  private let isOneReference: Bool

  init(_ container: Container, members: ObjectMembers) {
    self.container = container
    self.members = members
    // It has always been so, but nothing promises it.
    isOneReference =
      MemoryLayout<Container>.size == MemoryLayout<AnyObject>.size
      && Mirror(reflecting: container).children.contains { type(of: $0.value) is AnyClass }
  }

  /// Whether no model holds the container.
  var isFree: Bool {
    isOneReference
      && withUnsafeMutablePointer(to: &container) {
        isKnownUniquelyReferenced(
          &UnsafeMutableRawPointer($0).assumingMemoryBound(to: AnyObject.self).pointee)
      }
  }

  @inline(never)
  func moved(to object: ValueDecoder, keyType: Any.Type) throws -> Container {
    try members.move(to: object, keyType: keyType)
    return container
  }
}
