import Foundation
import Postgres
import TestDatabase
import TestSupport
import Testing

@Suite struct PoolTests {
  @Test func servesManyCallersWithinItsSize() async throws {
    let pool = try await Pool.empty(size: 3)
    #expect(pool.statistics.open == 0)
    let backends = try await withThrowingTaskGroup(of: Int.self) { group in
      for _ in 0..<1_000 { group.addTask { try await pool.value("SELECT pg_backend_pid()") } }
      return try await group.reduce(into: [Int]()) { $0.append($1) }
    }
    #expect(backends.count == 1_000 && Set(backends).count <= 3)
    await pool.close()
    #expect(pool.statistics.open == 0 && pool.statistics.busy == 0)
    #expect(await failure { try await pool.run("") }?.isUnavailable == true)
  }

  @Test func waitingEndsByDeadlineCancellationOrOverflow() async throws {
    let pool = try await Pool.empty(size: 1, waiterLimit: 1)
    let release = DispatchSemaphore(value: 0)
    defer { release.signal() }
    Task { try await pool.withConnection(timeout: .seconds(60)) { _ in release.wait() } }
    try await eventually { pool.statistics.busy == 1 }

    let late = await failure { try await pool.withConnection(timeout: .milliseconds(20)) { _ in } }
    #expect(late?.isUnavailable == true)

    let waiter = Task { try await pool.run("") }
    try await eventually { pool.statistics.waiting == 1 }
    #expect(await failure { try await pool.run("") }?.message.contains("already waiting") == true)
    waiter.cancel()
    await #expect(throws: CancellationError.self) { try await waiter.value }
  }

  @Test func replacesAConnectionThatDied() async throws {
    let database = try await TestDatabase.create()
    let (pool, other) = (Pool(connectionString: database), Pool(connectionString: database))
    let first: Int32 = try await pool.value("SELECT pg_backend_pid()")
    #expect(try await other.value("SELECT pg_terminate_backend(\(first), 60000)"))
    #expect(try await pool.value("SELECT pg_backend_pid()") != first)

    let cut = await failure { try await pool.run("SELECT pg_terminate_backend(pg_backend_pid())") }
    #expect(cut?.isUnavailable == true)
    #expect(try await pool.value("SELECT 1") == 1)
  }

  @Test func timeoutBoundsSilenceAndNotAFlowingResult() async throws {
    let pool = try await Pool.empty(size: 1)
    try await pool.run("")
    let silent = await failure {
      try await pool.withConnection(timeout: .seconds(1)) { try $0.query("SELECT pg_sleep(30)") }
    }
    #expect(silent?.isUnavailable == true)

    try await pool.run("")
    let count = try await pool.withConnection(timeout: .seconds(3)) { connection in
      var count = 0
      try connection.forEachRow(
        "SELECT repeat('x', 20000), pg_sleep(0.05) FROM generate_series(1, 70)"
      ) { _ in count += 1 }
      return count
    }
    #expect(count == 70)
  }

  @Test func rowsStreamUntilTheTaskIsCancelled() async throws {
    let pool = try await Pool.empty(size: 1)
    let (started, start) = AsyncStream.makeStream(
      of: Void.self, bufferingPolicy: .bufferingNewest(1))
    let reader = Task {
      try await pool.withConnection(timeout: .seconds(60)) {
        try $0.forEachRow("SELECT generate_series(1, 1000000000000)") { _ in start.yield() }
      }
    }
    for await _ in started { break }
    reader.cancel()
    await #expect(throws: CancellationError.self) { try await reader.value }
    #expect(try await pool.value("SELECT 1") == 1)
  }

  @Test func sharesWhatItHasWhenTheServerAllowsNoMore() async throws {
    let database = try await TestDatabase.create()
    try await Pool(connectionString: database).run("CREATE ROLE limited LOGIN CONNECTION LIMIT 1")
    let pool = Pool(connectionString: database + " user=limited", size: 4)
    try await pool.run("")
    try await withThrowingTaskGroup { group in
      for _ in 0..<20 { group.addTask { try await pool.run("SELECT pg_sleep(0.01)") } }
      try await group.waitForAll()
    }
    #expect(pool.statistics.open == 1)
  }

  @Test func aMissingDatabaseFailsAtOnce() async throws {
    let directory = try TemporaryDirectory()
    let pool = Pool(connectionString: "host=\(directory.url.path) password=hunter2")
    let error = try #require(await failure { try await pool.run("") })
    #expect(error.isUnavailable && error.message.contains("No such file"))
    #expect(!error.description.contains("hunter2") && !error.description.contains("\n"))
  }

  @Test(arguments: [
    "postgres://u:hunter2%zz@localhost/d", "postgres://u:x@hunter2@localhost/d",
    "postgres://localhost:hunter2/x@localhost/d", "password=a hunter2",
  ])
  func aMalformedStringIsNotEchoed(connectionString: String) async {
    let error = await failure { try await Pool(connectionString: connectionString).run("") }
    #expect(error?.message.contains("malformed") == true)
    #expect(error?.message.contains("hunter2") == false)
  }
}
