/// A Swift type that travels in PostgreSQL's binary format.
package protocol PostgresValue: Sendable {
  /// The type that a parameter is declared to have.
  static var postgresType: PostgresType { get }
  /// Appends the value's length and then its bytes, which is also how arrays hold elements.
  func encode(into parameter: inout BoundValue)
  /// Reads a field, refusing one of another type.
  init(field: ResultField) throws(PostgresError)

  // As requirements, these two are compiled for each type, and an array is encoded in one call.
  static func encode(each values: [Self], into parameter: inout BoundValue)
  static func encode(eachOptional values: [Self?], into parameter: inout BoundValue)
}

extension PostgresValue {
  package static func encode(each values: [Self], into parameter: inout BoundValue) {
    for value in values { value.encode(into: &parameter) }
  }

  package static func encode(eachOptional values: [Self?], into parameter: inout BoundValue) {
    for value in values { value.encode(into: &parameter) }
  }
}

/// A built-in type, by the fixed OIDs of `pg_type`.
package struct PostgresType: Sendable {
  let oid: UInt32
  let arrayOID: UInt32

  static let bool = Self(oid: 16, arrayOID: 1000)
  static let bytea = Self(oid: 17, arrayOID: 1001)
  static let name = Self(oid: 19, arrayOID: 1003)
  static let int8 = Self(oid: 20, arrayOID: 1016)
  static let int2 = Self(oid: 21, arrayOID: 1005)
  static let int4 = Self(oid: 23, arrayOID: 1007)
  static let text = Self(oid: 25, arrayOID: 1009)
  static let tid = Self(oid: 27, arrayOID: 1010)
  static let json = Self(oid: 114, arrayOID: 199)
  static let float4 = Self(oid: 700, arrayOID: 1021)
  static let float8 = Self(oid: 701, arrayOID: 1022)
  static let bpchar = Self(oid: 1042, arrayOID: 1014)
  static let varchar = Self(oid: 1043, arrayOID: 1015)
  static let timestamptz = Self(oid: 1184, arrayOID: 1185)
  static let uuid = Self(oid: 2950, arrayOID: 2951)

  static let textual = [text, varchar, name, bpchar, json]
  static let all = textual + [bool, bytea, int2, int4, int8, float4, float8, timestamptz, uuid]
}

/// One bound value: four bytes of length (-1 for NULL), then its binary form.
package struct BoundValue: Sendable {
  let type: PostgresType
  private(set) var bytes: [UInt8] = []
  /// Why the value cannot be sent. Interpolation does not throw, so the query does.
  var refusal: String?

  init(type: PostgresType) {
    self.type = type
  }

  var isNull: Bool { bytes.first == 0xFF }

  mutating func append(_ number: some FixedWidthInteger) {
    withUnsafeBytes(of: number.bigEndian) { bytes.append(contentsOf: $0) }
  }

  mutating func append(field number: some FixedWidthInteger) {
    append(Int32(number.bitWidth / 8))
    append(number)
  }

  package mutating func append(text: UnsafeBufferPointer<UInt8>) {
    if text.contains(0) { refusal = "PostgreSQL's text cannot hold a NUL character" }
    append(field: UnsafeRawBufferPointer(text))
  }

  mutating func reserve(_ count: Int) {
    bytes.reserveCapacity(bytes.count + count)
  }

  mutating func append(field content: UnsafeRawBufferPointer) {
    append(length(content.count))
    bytes.append(contentsOf: content)
  }

  /// Appends a field whose length is known only once it is written.
  mutating func appendField(_ write: (inout BoundValue) -> Void) {
    let start = bytes.count
    append(Int32(0))
    write(&self)
    withUnsafeBytes(of: length(bytes.count - start - 4).bigEndian) {
      bytes.replaceSubrange(start..<start + 4, with: $0)
    }
  }

  private mutating func length(_ count: Int) -> Int32 {
    if count >= 1 << 30 { refusal = "it is larger than PostgreSQL's limit of 1 GiB" }
    return Int32(clamping: count)
  }
}

/// One value of a result, valid only while it is being decoded.
package struct ResultField {
  let oid: UInt32
  /// Nil for NULL.
  let bytes: UnsafeRawBufferPointer?

  package var isNull: Bool { bytes == nil }

  package func text() throws(PostgresError) -> UnsafeBufferPointer<UInt8> {
    let usual = oid == PostgresType.text.oid ? bytes : nil
    let text =
      if let usual { usual } else { try content(of: PostgresType.textual, as: String.self) }
    return text.assumingMemoryBound(to: UInt8.self)
  }

  /// The bytes, provided that the field has one of the types that `value` reads.
  func content(
    of types: some Sequence<PostgresType>, as value: Any.Type
  ) throws(PostgresError) -> UnsafeRawBufferPointer {
    guard let bytes, types.contains(where: { $0.oid == oid }) else { throw mismatch(value) }
    return bytes
  }

  /// The bytes of a fixed-width type, as a number.
  func number<Number: FixedWidthInteger & BitwiseCopyable>(
    of type: PostgresType, as value: Any.Type
  ) throws(PostgresError) -> Number {
    guard var bytes, oid == type.oid else { throw mismatch(value) }
    return try bytes.takeNumber()
  }

  func mismatch(_ value: Any.Type) -> PostgresError {
    PostgresError("\(bytes == nil ? "NULL" : "the type with OID \(oid)") is not a \(value)")
  }
}

extension UnsafeRawBufferPointer {
  @inline(__always)
  mutating func take(_ length: Int) throws(PostgresError) -> Self {
    guard length >= 0, length <= count else { throw PostgresError("the value is cut short") }
    let start = baseAddress
    self = Self(start: start?.advanced(by: length), count: count - length)
    return Self(start: start, count: length)
  }

  @inline(__always)
  mutating func takeNumber<Number: FixedWidthInteger & BitwiseCopyable>() throws(PostgresError)
    -> Number
  {
    Number(bigEndian: try take(MemoryLayout<Number>.size).loadUnaligned(as: Number.self))
  }
}
