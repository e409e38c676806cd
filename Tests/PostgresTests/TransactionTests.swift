import Foundation
import Postgres
import Testing

@Suite struct TransactionTests {
  private let minute = Duration.seconds(60)

  @Test func commitsOnlyWhatSucceeds() async throws {
    let pool = try await Pool.empty(size: 1)
    try await pool.run("CREATE TABLE t (n int8 PRIMARY KEY); INSERT INTO t VALUES (1)")
    let count = try await pool.withTransaction(timeout: minute) {
      try $0.query("INSERT INTO t VALUES (2), (3)").affectedCount
    }
    #expect(count == 2)

    let conflict = await failure {
      try await pool.withTransaction(timeout: minute) {
        try $0.query("INSERT INTO t VALUES (4)")
        try $0.query("INSERT INTO t VALUES (1)")
      }
    }
    #expect(conflict?.sqlState == "23505")
    #expect(conflict?.isRetryableConflict == false && conflict?.isUnavailable == false)

    let swallowed = await failure {
      try await pool.withTransaction(timeout: minute) {
        try $0.query("INSERT INTO t VALUES (5)")
        _ = try? $0.query("SELECT 1 / 0")
      }
    }
    #expect(swallowed?.description.contains("rolled back") == true)

    try await pool.run("BEGIN; INSERT INTO t VALUES (6)")
    #expect(try await pool.value("SELECT array_agg(n ORDER BY n) FROM t") == [1, 2, 3])
  }

  @Test func queuedStatementsRunInOrderAndOneThatFailsStopsTheCommit() async throws {
    let pool = try await Pool.empty(size: 1)
    try await pool.run("CREATE TABLE t (n int8 PRIMARY KEY)")
    func insert(_ numbers: [Int]) async throws {
      try await pool.withTransaction(timeout: minute) { connection in
        for number in numbers {
          try connection.enqueue(
            "INSERT INTO t SELECT \(number) + count(*) FROM t", preparedAs: "insert")
        }
      }
    }
    try await insert([10, 20])
    #expect(await failure { try await insert([30, 7, 40]) }?.sqlState == "23505")
    try await insert([50])
    #expect(try await pool.value("SELECT array_agg(n ORDER BY n) FROM t") == [10, 21, 52])
  }

  @Test func eachQueuedStatementHasItsOwnRowsWhateverItsTypes() async throws {
    let pool = try await Pool.empty(size: 1)
    let texts = try await pool.withTransaction(timeout: minute) { connection in
      let statements: [SQL] = ["SELECT \(1)::text", "SELECT \([2, 3])::text", "SELECT \(4)::text"]
      let answers = try statements.map { try connection.enqueue($0, preparedAs: "spell") }
      return try answers.reversed().map { try $0.rows()[0].get(0) as String }
    }
    #expect(texts == ["4", "{2,3}", "1"])
  }

  @Test(arguments: [("off", "on"), ("remote_apply", "remote_apply")])
  func overridesWeakDefaultsForItselfAlone(configured: String, used: String) async throws {
    let defaults =
      "-c synchronous_commit=\(configured) -c default_transaction_isolation=serializable"
    let pool = try await Pool.empty(
      size: 1, options: "options='\(defaults)' client_encoding=LATIN1")
    let names = [
      "synchronous_commit", "transaction_isolation", "statement_timeout",
      "idle_in_transaction_session_timeout", "client_encoding",
    ]
    let sql: SQL = "SELECT array_agg(current_setting(name)) FROM unnest(\(names)) name"
    let inside: [String] = try await pool.withTransaction(timeout: minute) {
      try $0.query(sql)[0].get(0)
    }
    #expect(inside == [used, "read committed", "1min", "1min", "UTF8"])
    #expect(try await pool.value(sql) == [configured, "serializable", "0", "0", "UTF8"])
  }

  @Test func manyKeysAreNotLookedUpByAPlanForATinyTable() async throws {
    let pool = try await Pool.empty(size: 1)
    try await pool.run(
      "create table t (id bigint primary key); insert into t values (1); analyze t")
    let (found, scans) = try await pool.withTransaction(timeout: minute) { connection in
      func find(_ ids: [Int]) throws -> Int {
        try connection.lookUp(ids, of: "bigint", preparedAs: "find") {
          "select * from t where id = any(\($0))"
        }.rows().count
      }
      func countScans() throws -> Int {
        try connection.query("select pg_stat_get_xact_numscans('t'::regclass)")[0].get(0)
      }
      for _ in 0..<10 { _ = try find([1]) }
      try connection.query("insert into t select generate_series(2, 20000)")
      let before = try countScans()
      return (try find(Array(1...2_000)), try countScans() - before)
    }
    #expect(found == 2_000 && scans == 0)
  }
}
