import BeaconContract
import Foundation
package import Postgres

extension DocumentID: PostgresValue {
  package static var postgresType: PostgresType { String.postgresType }

  package func encode(into parameter: inout BoundValue) {
    guard let beacon else { return text.encode(into: &parameter) }
    beacon.withText { parameter.append(text: $0) }
  }

  package init(field: ResultField) throws(PostgresError) {
    let text = try field.text()
    self =
      BeaconID(usual: text).map(Self.init) ?? Self(stored: String(decoding: text, as: UTF8.self))
  }
}

extension Revision: PostgresValue {
  package static var postgresType: PostgresType { String.postgresType }

  package func encode(into parameter: inout BoundValue) { text.encode(into: &parameter) }

  package init(field: ResultField) throws(PostgresError) {
    guard let revision = try? Revision(parsing: String(field: field)) else {
      throw PostgresError("it is not a revision")
    }
    self = revision
  }
}

extension DocumentBody: PostgresValue {
  package static var postgresType: PostgresType { String.postgresType }

  package func encode(into parameter: inout BoundValue) {
    bytes.withUnsafeBufferPointer { parameter.append(text: $0) }
  }

  package init(field: ResultField) throws(PostgresError) {
    self.init(stored: Array(try field.text()))
  }
}

extension BeaconID {
  /// The value of a `beacon` column.
  var column: Bytes { Bytes(bytes) }

  init(column: Bytes) throws {
    guard let id = BeaconID(bytes: column.bytes) else {
      throw Migrations.Refusal(description: "a beacon column does not hold 20 bytes")
    }
    self = id
  }

  /// For a record to read a row into.
  static let blank = BeaconID(uuid: UUID(), major: 0, minor: 0)
}
