/// A Swift type that travels in PostgreSQL's binary format.
package protocol PostgresValue: Sendable {
  /// The type that a parameter is declared to have.
  static var postgresType: PostgresType { get }
  /// Appends the value's length and then its bytes, which is also how arrays hold elements.
  func encode(into parameter: inout BoundValue)
  /// Reads a field, refusing one of another type.
  init(field: ResultField) throws(PostgresError)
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
