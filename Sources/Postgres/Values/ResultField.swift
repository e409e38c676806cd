/// One value of a result, valid only while it is being decoded.
package struct ResultField {
  let oid: UInt32
  /// Nil for NULL.
  let bytes: UnsafeRawBufferPointer?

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
  mutating func take(_ length: Int) throws(PostgresError) -> Self {
    guard (0...count).contains(length) else { throw PostgresError("the value is cut short") }
    defer { self = Self(rebasing: self[length...]) }
    return Self(rebasing: self[..<length])
  }

  mutating func takeNumber<Number: FixedWidthInteger & BitwiseCopyable>() throws(PostgresError)
    -> Number
  {
    Number(bigEndian: try take(MemoryLayout<Number>.size).loadUnaligned(as: Number.self))
  }
}
