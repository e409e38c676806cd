import Foundation
import Postgres
import Testing

@Suite struct CopyTests {
  private func rows(of select: SQL, in pool: Pool) async throws -> [(Int, String?)] {
    try await pool.withConnection(timeout: .seconds(60)) { connection in
      let found = Found()
      try connection.copy("(\(select))") { stream in
        DispatchQueue.concurrentPerform(iterations: 3) { _ in
          try? stream.forEachRow { row in
            let number = try Int(field: row.next())
            let text = try String?(field: row.next())
            found.lock.withLock { found.rows.append((number, text)) }
          }
        }
      }
      return found.rows.sorted { $0.0 < $1.0 }
    }
  }

  /// Unchecked because `lock` guards `rows`. Thread Sanitizer misreports a `Mutex`.
  private final class Found: @unchecked Sendable {
    let lock = NSLock()
    var rows: [(Int, String?)] = []
  }

  @Test func eachRowGoesToOneThreadWhateverItsSize() async throws {
    let pool = try await Pool.empty(size: 1)
    let found = try await rows(
      of: """
        select n, case n % 1000 when 1 then repeat('é', 100000) when 2 then '' end, 'unread'::text
        from generate_series(1, 9000) n
        """, in: pool)
    try #require(found.map(\.0) == Array(1...9_000))
    #expect(found.suffix(1_000).prefix(3).map(\.1?.utf8.count) == [200_000, 0, nil])
    #expect(try await rows(of: "select 1, 'a'::text where false", in: pool).isEmpty)
  }

  @Test func aFailureHalfwayIsThrownAndSpoilsNothing() async throws {
    let pool = try await Pool.empty(size: 1)
    let error = await failure {
      try await rows(
        of: "select n, (1 / (9000 - n))::text from generate_series(1, 9000) n", in: pool)
    }
    #expect(error?.sqlState == "22012")
    #expect(try await pool.value("select 7") == 7)
  }
}
