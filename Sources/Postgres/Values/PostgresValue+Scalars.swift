package import Foundation

extension Bool: PostgresValue {
  package static var postgresType: PostgresType { .bool }

  package func encode(into parameter: inout BoundValue) {
    parameter.append(field: UInt8(self ? 1 : 0))
  }

  package init(field: ResultField) throws(PostgresError) {
    self = try field.number(of: .bool, as: Self.self) as UInt8 != 0
  }
}

extension Int: PostgresValue {
  package static var postgresType: PostgresType { .int8 }

  package func encode(into parameter: inout BoundValue) {
    parameter.append(field: Int64(self))
  }

  package init(field: ResultField) throws(PostgresError) {
    switch field.oid {
    case PostgresType.int2.oid: self.init(try field.number(of: .int2, as: Self.self) as Int16)
    case PostgresType.int4.oid: self.init(try field.number(of: .int4, as: Self.self) as Int32)
    default: self.init(try field.number(of: .int8, as: Self.self) as Int64)
    }
  }
}

extension Int32: PostgresValue {
  package static var postgresType: PostgresType { .int4 }

  package func encode(into parameter: inout BoundValue) {
    parameter.append(field: self)
  }

  package init(field: ResultField) throws(PostgresError) {
    guard let number = Int32(exactly: try Int(field: field)) else {
      throw PostgresError("the number does not fit an Int32")
    }
    self = number
  }
}

extension Double: PostgresValue {
  package static var postgresType: PostgresType { .float8 }

  package func encode(into parameter: inout BoundValue) {
    parameter.append(field: bitPattern)
  }

  package init(field: ResultField) throws(PostgresError) {
    if field.oid == PostgresType.float4.oid {
      self.init(Float(bitPattern: try field.number(of: .float4, as: Self.self)))
    } else {
      self.init(bitPattern: try field.number(of: .float8, as: Self.self))
    }
  }
}

extension String: PostgresValue {
  package static var postgresType: PostgresType { .text }

  package func encode(into parameter: inout BoundValue) {
    var text = self
    text.withUTF8 { parameter.append(text: $0) }
  }

  package init(field: ResultField) throws(PostgresError) {
    self.init(decoding: try field.text(), as: UTF8.self)
  }
}

extension Bytes: PostgresValue {
  package static var postgresType: PostgresType { .bytea }
  private static let readable = [.bytea] + PostgresType.textual

  package func encode(into parameter: inout BoundValue) {
    bytes.withUnsafeBytes { parameter.append(field: $0) }
  }

  package init(field: ResultField) throws(PostgresError) {
    self.init(Array(try field.content(of: Self.readable, as: Self.self)))
  }
}

extension UUID: PostgresValue {
  package static var postgresType: PostgresType { .uuid }

  package func encode(into parameter: inout BoundValue) {
    withUnsafeBytes(of: uuid) { parameter.append(field: $0) }
  }

  package init(field: ResultField) throws(PostgresError) {
    var bytes = try field.content(of: CollectionOfOne(.uuid), as: Self.self)
    self.init(uuid: try bytes.take(16).loadUnaligned(as: uuid_t.self))
  }
}

extension Date: PostgresValue {
  package static var postgresType: PostgresType { .timestamptz }
  /// PostgreSQL counts microseconds from 2000; this is that moment, counted from 1970.
  private static let postgresEpoch = 946_684_800e6

  package func encode(into parameter: inout BoundValue) {
    let microseconds = Int64(exactly: (timeIntervalSince1970 * 1e6).rounded() - Self.postgresEpoch)
    if microseconds == nil { parameter.refusal = "the date is out of range" }
    parameter.append(field: microseconds ?? 0)
  }

  package init(field: ResultField) throws(PostgresError) {
    let microseconds: Int64 = try field.number(of: .timestamptz, as: Self.self)
    switch microseconds {
    case .max: self = .distantFuture
    case .min: self = .distantPast
    default: self.init(timeIntervalSince1970: (Double(microseconds) + Self.postgresEpoch) / 1e6)
    }
  }
}

/// A `bytea` value. A bare `[UInt8]` would read as an array of numbers.
package struct Bytes: Hashable, Sendable {
  package var bytes: [UInt8]

  package init(_ bytes: [UInt8]) {
    self.bytes = bytes
  }
}

/// A row's `ctid`, by which it is found without an index. It holds only while the row is locked, and
/// until it is next written.
package struct RowAddress: PostgresValue {
  private let page: UInt32
  private let item: UInt16

  package static var postgresType: PostgresType { .tid }

  package func encode(into parameter: inout BoundValue) {
    parameter.append(Int32(6))
    parameter.append(page)
    parameter.append(item)
  }

  package init(field: ResultField) throws(PostgresError) {
    var bytes = try field.content(of: CollectionOfOne(.tid), as: Self.self)
    (page, item) = (try bytes.takeNumber(), try bytes.takeNumber())
  }
}
