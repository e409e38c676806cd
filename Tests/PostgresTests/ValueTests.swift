import Foundation
import Postgres
import TestSupport
import Testing

@Suite struct ValueTests {
  private static let shared = Task { try await Pool.empty(size: 2) }
  private let pool: Pool

  init() async throws {
    pool = try await Self.shared.value
  }

  /// Checks the value against the server's own reading of a literal, in both directions.
  private func check<Value: PostgresValue & Equatable>(_ value: Value, is literal: String)
    async throws
  {
    let read: Value = try await pool.value("SELECT \(unsafe: literal)")
    #expect(read == value)
    #expect(try await pool.value("SELECT \(value) IS NOT DISTINCT FROM \(unsafe: literal)"))
  }

  @Test func valuesMatchTheirLiterals() async throws {
    let id = "b9407f30-f5f8-466e-aff9-25556b57fe6d"
    try await check(true, is: "true")
    try await check(Int.min, is: "'-9223372036854775808'::int8")
    try await check(-2, is: "(-2)::int2")
    try await check(Int32.max, is: "2147483647")
    try await check(-0.1, is: "-0.1::float8")
    try await check(1.5, is: "1.5::float4")
    try await check("", is: "''")
    try await check("żółć'; --\u{1F4E1}", is: "'żółć''; --\u{1F4E1}'")
    try await check(Bytes([]), is: "''::bytea")
    try await check(Bytes([255, 0]), is: "'\\xff00'::bytea")
    try await check(UUID(uuidString: id), is: "'\(id)'::uuid")
    try await check(
      Date(timeIntervalSince1970: -0.5), is: "'1969-12-31T23:59:59.5Z'::timestamptz")
    try await check(String?.none, is: "NULL::text")
    try await check([Int](), is: "'{}'::int8[]")
    try await check([Int]?.none, is: "NULL::int8[]")
    try await check(["a", nil, ""], is: "ARRAY['a', NULL, '']")
  }

  @Test func millisecondsSurvive() async throws {
    var generator = SeededGenerator(seed: 1)
    let dates = (0..<2_000).map { _ in
      let milliseconds = Int.random(in: 0...4_000_000_000_000, using: &generator)
      return Date(timeIntervalSince1970: Double(milliseconds) / 1_000)
    }
    #expect(try await pool.value("SELECT \(dates)") == dates)
  }

  @Test func splicingRenumbersParameters() async throws {
    let inner: SQL = "\(2) + \(3)"
    let sql: SQL = "SELECT \(10) * (\(inner)) AS \(unsafe: "n"), \(String?.none), \("x")"
    #expect(sql.text == "SELECT $1 * ($2 + $3) AS n, $4, $5")
    let row = try await pool.withConnection(timeout: .seconds(60)) { try $0.query(sql)[0] }
    #expect(try row.decode((Int, String?, String).self) == (50, nil, "x"))
  }

  @Test func largeArraysOutgrowTheSocketBuffer() async throws {
    let numbers = Array(1...50_000)
    let names = numbers.map { $0.isMultiple(of: 2) ? "name \($0)" : nil }
    let sql: SQL = "SELECT sum(n)::int8 + count(name) FROM unnest(\(numbers), \(names)) t(n, name)"
    #expect(try await pool.value(sql) == 1_250_025_000 + 25_000)
  }

  @Test func refusesWhatItCannotCarry() async {
    let cases: [(SQL, String)] = [
      ("SELECT \(1), \("a\0b")", "$2: PostgreSQL's text cannot hold a NUL"),
      ("SELECT \(["a\0b"])", "NUL"), ("SELECT 1\(unsafe: "\0")", "NUL"),
      ("SELECT \(Date(timeIntervalSince1970: .nan))", "out of range"),
      ("SELECT \([[1]])", "cannot hold arrays"), ("SELECT NULL::int8 AS n", "column n: NULL"),
      ("SELECT 1.5::float8", "OID 701"), ("SELECT", "no column 0"),
    ]
    for (sql, expected) in cases {
      let error = await failure { try await pool.value(sql) as Int }
      #expect(error?.description.contains(expected) == true && error?.isUnavailable == false)
    }
  }

  @Test func errorsHideBoundValues() async {
    let error = await failure { try await pool.value("SELECT \("secret")::int") as Int }
    #expect(error?.description == "invalid input syntax for type integer (SQLSTATE 22P02)")
  }
}
