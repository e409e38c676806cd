extension Optional: PostgresValue where Wrapped: PostgresValue {
  package static var postgresType: PostgresType { Wrapped.postgresType }

  package func encode(into parameter: inout BoundValue) {
    if let self { self.encode(into: &parameter) } else { parameter.append(Int32(-1)) }
  }

  package static func encode(each values: [Self], into parameter: inout BoundValue) {
    Wrapped.encode(eachOptional: values, into: &parameter)
  }

  package init(field: ResultField) throws(PostgresError) {
    self = field.bytes == nil ? .none : .some(try Wrapped(field: field))
  }
}

/// Arrays of one dimension. The header holds the dimensions, a flag for NULLs that the server works
/// out for itself, the elements' type, and each dimension's length and first index.
extension Array: PostgresValue where Element: PostgresValue {
  package static var postgresType: PostgresType {
    PostgresType(oid: Element.postgresType.arrayOID, arrayOID: 0)
  }

  package func encode(into parameter: inout BoundValue) {
    if Self.postgresType.oid == 0 { parameter.refusal = "an array cannot hold arrays" }
    parameter.reserve(24 + 12 * count)
    parameter.appendField { parameter in
      for word in [1, 0, Element.postgresType.oid, UInt32(clamping: count), 1] {
        parameter.append(word)
      }
      Element.encode(each: self, into: &parameter)
    }
  }

  package init(field: ResultField) throws(PostgresError) {
    guard var rest = field.bytes,
      let elementType = PostgresType.all.first(where: { $0.arrayOID == field.oid })
    else { throw field.mismatch(Self.self) }
    self.init()
    let dimensions: Int32 = try rest.takeNumber()
    guard dimensions <= 1 else { throw PostgresError("the array has more than one dimension") }
    _ = try rest.take(dimensions == 0 ? 8 : 16)
    while !rest.isEmpty {
      let length: Int32 = try rest.takeNumber()
      let bytes = length < 0 ? nil : try rest.take(Int(length))
      append(try Element(field: ResultField(oid: elementType.oid, bytes: bytes)))
    }
  }
}
