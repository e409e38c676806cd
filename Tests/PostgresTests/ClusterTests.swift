import Foundation
import Postgres
import PostgresTools
import TestSupport
import Testing

@Suite(.serialized) struct ClusterTests {
  private let scratch: TemporaryDirectory

  init() throws {
    scratch = try TemporaryDirectory()
    // Like /root, which the user that PostgreSQL runs as cannot enter.
    chmod(scratch.url.path, 0o700)
  }

  private func start(_ directory: URL) async throws -> PrivateCluster {
    try await PrivateCluster.start(directory: directory, settings: ["fsync": "off"])
  }

  private func postmaster(in directory: URL) throws -> pid_t {
    let text = try String(
      contentsOf: directory.appending(path: "data/postmaster.pid"), encoding: .utf8)
    return try #require(pid_t(text.prefix(while: \.isNumber)))
  }

  @Test func livesThroughItsWholeCycleInAnAwkwardPlace() async throws {
    let directory = scratch["it's a, " + String(repeating: "long ", count: 25) + "name"]
    let leftover = directory.appending(path: "data.new/base")
    try FileManager.default.createDirectory(at: leftover, withIntermediateDirectories: true)

    let cluster = try await start(directory)
    let pool = Pool(connectionString: cluster.connectionString)
    try await pool.run("CREATE TABLE t AS SELECT 7 AS n")
    let names = ["listen_addresses", "server_encoding"]
    #expect(
      try await pool.value("SELECT array_agg(current_setting(name)) FROM unnest(\(names)) name")
        == ["", "UTF8"])
    #expect(PrivateCluster.connectionString(ofRunning: directory) == cluster.connectionString)
    #expect(await failure { try await start(directory) }?.message.contains("in use") == true)
    let data = directory.appending(path: "data").path
    #expect(
      try FileManager.default.attributesOfItem(atPath: data)[.posixPermissions] as? Int == 0o700)

    let first = try postmaster(in: directory)
    #expect(getsid(first) == first, "a terminal's Ctrl-C must not reach the server")
    kill(first, SIGKILL)
    try await eventually { (try? await pool.value("SELECT n FROM t")) == 7 && kill(first, 0) != 0 }
    try await eventually { (try? await pool.value("SELECT n FROM t")) == 7 }

    let second = try postmaster(in: directory)
    await cluster.stop()
    #expect(kill(second, 0) != 0 && PrivateCluster.connectionString(ofRunning: directory) == nil)
    #expect(await failure { try await pool.run("") }?.isUnavailable == true)

    // After a reboot, the number in a stale PID file may be that of any live process.
    try Data("\(getpid())\n".utf8).write(to: directory.appending(path: "data/postmaster.pid"))
    let again = try await start(directory)
    #expect(try await Pool(connectionString: again.connectionString).value("SELECT n FROM t") == 7)
    await again.stop()

    try Data("9\n".utf8).write(to: directory.appending(path: "data/PG_VERSION"))
    let wrongVersion = await failure { try await start(directory) }
    #expect(wrongVersion?.message.contains("of PostgreSQL 9 was not found (only of") == true)
  }

  @Test func recoversAfterItsOwnerIsKilled() async throws {
    let directory = Self.directory(ofTestProcess: getpid())
    defer { try? FileManager.default.removeItem(at: directory) }
    await #expect(processExitsWith: .signal(SIGKILL)) {
      let cluster = try await PrivateCluster.start(
        directory: ClusterTests.directory(ofTestProcess: getppid()), settings: ["fsync": "off"])
      try await Pool(connectionString: cluster.connectionString).run("CREATE TABLE t AS SELECT 7")
      withExtendedLifetime(cluster) { _ = raise(SIGKILL) }
    }
    #expect(PrivateCluster.connectionString(ofRunning: directory) == nil)
    let cluster = try await start(directory)
    #expect(try await Pool(connectionString: cluster.connectionString).value("TABLE t") == 7)
    await cluster.stop()
  }

  /// A place that a test and its child process can both name.
  static func directory(ofTestProcess id: pid_t) -> URL {
    FileManager.default.temporaryDirectory.appending(path: "beacon-test-killed-\(id)")
  }

  @Test func aPoolMovesPastHostsThatAreFrozenOrReadOnly() async throws {
    let (first, second) = (try await start(scratch["a"]), try await start(scratch["b"]))
    let direct = [first, second].map {
      Pool(connectionString: $0.connectionString + " target_session_attrs=any")
    }
    try await direct[0].run("CREATE TABLE t AS SELECT 'a' AS name")
    try await direct[1].run("CREATE TABLE t AS SELECT 'b' AS name")
    let hosts = ["missing", "a/data", "b/data"].map { scratch[$0].path }.joined(separator: ",")
    let both = "\(first.connectionString) host=\(hosts) connect_timeout=2"
    let write: SQL = "UPDATE t SET name = name RETURNING name"

    let pool = Pool(connectionString: both, size: 1)
    let backend: Int32 = try await pool.value("SELECT pg_backend_pid()")
    #expect(try await pool.value(write) == "a")
    let frozen = [backend, try postmaster(in: scratch["a"])]
    do {
      for id in frozen { kill(id, SIGSTOP) }
      defer { for id in frozen { kill(id, SIGCONT) } }
      try await eventually { (try? await pool.value(write, timeout: .seconds(1))) == "b" }
    }

    try await direct[1].run("ALTER SYSTEM SET default_transaction_read_only = on")
    try await direct[1].run("SELECT pg_reload_conf()")
    try await eventually { (try? await pool.value(write)) == "a" }
    #expect(try await direct[1].value("SELECT name FROM t") == "b")
    await first.stop()
    await second.stop()
  }

  @Test func aBadSettingIsExplained() async {
    let error = await failure {
      try await PrivateCluster.start(
        directory: scratch["c"], settings: ["fsync": "off", "work_mem": "plenty"])
    }
    #expect(error?.message.contains("invalid value for parameter \"work_mem\"") == true)
  }

  @Test func aMissingProgramIsOneLineWithItsCure() async {
    let environment = [PostgresPrograms.overrideVariable: scratch.url.path]
    let error = await failure { try PostgresPrograms.find("initdb", environment: environment) }
    #expect(error?.message.contains("apt install postgresql") == true)
  }
}
