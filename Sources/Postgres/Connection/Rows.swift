import CLibPQ

/// The result of a statement.
///
/// Unchecked because libpq never changes a result once it has handed it over.
package final class Rows: RandomAccessCollection, @unchecked Sendable {
  fileprivate let result: OpaquePointer

  init(owning result: OpaquePointer) {
    self.result = result
  }

  deinit {
    PQclear(result)
  }

  package var startIndex: Int { 0 }
  package var endIndex: Int { Int(PQntuples(result)) }

  package subscript(index: Int) -> Row {
    precondition(indices.contains(index), "Row index out of range")
    return Row(rows: self, index: Int32(index))
  }

  /// How many rows the statement inserted, updated, deleted or returned.
  package var affectedCount: Int { Int(String(cString: PQcmdTuples(result))) ?? 0 }

  var types: [UInt32] { (0..<PQnfields(result)).map { PQftype(result, $0) } }
  var status: ExecStatusType { PQresultStatus(result) }
  var commandTag: String { String(cString: PQcmdStatus(result)) }

  /// The server's error, if it sent one. Its detail and context quote values, so they are left out.
  var serverError: PostgresError? {
    guard let state = errorField("C"), var message = errorField("M") else { return nil }
    if state.hasPrefix("22") {
      // A data exception names the value even in its first line.
      message = String(message.prefix { !":\"«»„“「".contains($0) })
    }
    return PostgresError(message, sqlState: state)
  }

  private func errorField(_ code: Unicode.Scalar) -> String? {
    PQresultErrorField(result, Int32(code.value)).map { String(cString: $0) }
  }
}

/// One row of a result.
package struct Row: Sendable {
  fileprivate let rows: Rows
  fileprivate let index: Int32

  /// The value in a column, counted from 0.
  package func get<Value: PostgresValue>(_ column: Int) throws(PostgresError) -> Value {
    defer { withExtendedLifetime(rows) {} }
    try require(column)
    do {
      return try Value(field: field(column))
    } catch {
      throw failure(error, in: column)
    }
  }

  /// Lends the leading fields in turn.
  package func forEachField(first count: Int, _ read: (Int, ResultField) throws -> Void)
    throws(PostgresError)
  {
    defer { withExtendedLifetime(rows) {} }
    try require(count - 1)
    for column in 0..<count {
      do {
        try read(column, field(column))
      } catch {
        throw failure(error, in: column)
      }
    }
  }

  private func require(_ column: Int) throws(PostgresError) {
    guard case let count = Int(PQnfields(rows.result)), (0..<count).contains(column) else {
      throw PostgresError("there is no column \(column) among \(PQnfields(rows.result))")
    }
  }

  private func field(_ column: Int) -> ResultField {
    let (result, number) = (rows.result, Int32(column))
    guard PQgetisnull(result, index, number) == 0 else { return ResultField(oid: 0, bytes: nil) }
    let count = Int(PQgetlength(result, index, number))
    return ResultField(
      oid: PQftype(result, number),
      bytes: .init(start: PQgetvalue(result, index, number), count: count))
  }

  private func failure(_ error: any Error, in column: Int) -> PostgresError {
    PostgresError("column \(String(cString: PQfname(rows.result, Int32(column)))): \(error)")
  }

  /// The leading columns as a tuple: `let (id, name) = try row.decode((Int, String?).self)`.
  package func decode<each Value: PostgresValue>(
    _: (repeat each Value).Type
  ) throws -> (repeat each Value) {
    var column = -1
    func next<Next: PostgresValue>(_: Next.Type) throws -> Next {
      column += 1
      return try get(column)
    }
    return (repeat try next((each Value).self))
  }
}
