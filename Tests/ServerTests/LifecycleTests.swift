import Foundation
import Postgres
import PostgresTools
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite(.serialized) struct LifecycleTests {
  @Test func pointsOutliveARestart() async throws {
    let first = try await TestServer.start()
    try await first.put("a", #"{"loc":[1,1]}"#)
    try await first.put("b", #"{"loc":[2,2]}"#)
    let before = try await first.call("GET", spatial)
    #expect(try await first.stop().status == 0)

    let second = try await TestServer.start(database: first.database)
    #expect(
      try await second.call("GET", spatial, headers: ["If-None-Match": before.tag]).status == 304)
    try await second.put("c", #"{"loc":[3,3]}"#)
    #expect(try await second.get(spatial).ids.sorted() == ["a", "b", "c"])
  }

  @Test func thePrivateDatabaseKeepsEverythingThroughAStopAndAKill() async throws {
    let home = try TemporaryDirectory()
    let flags = ["--data-dir", home["data"].path]
    let keyFile = home["data/admin.key"]
    let uuid = "00112233-4455-6677-8899-aabbccddeeff"
    var secrets: Set<String> = []
    for (round, signal) in [SIGTERM, SIGKILL, SIGTERM].enumerated() {
      let server = try await TestServer(flags, home: home)
      let key = try String(contentsOf: keyFile, encoding: .utf8).trimmingCharacters(in: .newlines)
      secrets.insert(key)
      try await server.send("PUT", "/places/\(round)", #"{"loc":[1,2]}"#, key: key)
      let sighting = #"{"uuid":"\#(uuid)","major":1,"minor":1,"latitude":50,"longitude":10}"#
      try await server.send("POST", "/v1/sightings", batch("sightings", [sighting]), key: key)
      let rows = try await server.send("GET", spatial, key: nil).rows
      #expect(rows.count == round + 2)
      #expect(rows.compactMap { $0.at("value.sightings").int } == [round + 1])
      server.program.send(signal)
      #expect(try await !server.program.finished().errors.contains(key))
    }
    #expect(secrets.count == 1)
    let mode = try FileManager.default.attributesOfItem(atPath: keyFile.path)[.posixPermissions]
    #expect(mode as? Int == 0o600)
    #expect(PrivateCluster.connectionString(ofRunning: home["data/postgres"]) == nil)
  }

  /// A request that stays in flight until its 13 bytes of body are sent.
  private func beginUpload(to server: TestServer) async throws -> RawConnection {
    let upload = try await RawConnection(port: server.port)
    try await upload.send(
      "PUT /places/late HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer \(server.adminKey)\r\n"
        + "Expect: 100-continue\r\nContent-Length: 13\r\n\r\n")
    #expect(try await upload.readHead().status == 100)
    return upload
  }

  @Test func sigtermFinishesRequestsInFlightAndEndsFeeds() async throws {
    let server = try await TestServer.start()
    let feed = try await server.open("/places/_changes?feed=continuous&heartbeat=true")
    try await server.waitForFeeds(1)
    let upload = try await beginUpload(to: server)

    server.program.send(SIGTERM)
    #expect(try await feed.readReply().text == "{\"last_seq\":0}\n")
    try await eventually { (try? await server.call("GET", "/health")) == nil }
    try await upload.send(#"{"loc":[1,2]}"#)
    #expect(try await upload.readReply().status == 201)
    #expect(try await server.program.finished().status == 0)
    #expect(try await TestServer.start(database: server.database).get(spatial).ids == ["late"])
  }

  @Test func anotherInterruptDoesNotWaitForRequests() async throws {
    let server = try await TestServer.start()
    let upload = try await beginUpload(to: server)
    try await eventually {
      server.program.send(SIGINT)
      return !server.program.isRunning
    }
    #expect(try await server.program.finished().status == 128 + SIGINT)
    withExtendedLifetime(upload) {}
  }

  @Test func aStoppedDatabaseGives503UntilItReturns() async throws {
    let directory = try TemporaryDirectory()
    func startCluster() async throws -> PrivateCluster {
      try await PrivateCluster.start(directory: directory["cluster"], settings: ["fsync": "off"])
    }
    var cluster = try await startCluster()
    let fleet = try await Fleet(on: .start(database: cluster.connectionString))
    let server = fleet.server
    try await fleet.register([fleet.item(1, at: Point(1, 2))])
    #expect(try await server.get(spatial).minors == [1])
    await cluster.stop()

    let sightings = batch("sightings", [fleet.item(2, at: Point(3, 4))])
    let requests = [
      ("GET", spatial, ""), ("GET", "/ready", ""), ("GET", fleet.path(1), ""),
      ("PUT", "/places/a", "{}"),
      ("GET", "/places/_changes", ""), ("GET", "/places/_all_docs", ""),
      ("POST", "/v1/sightings", sightings),
    ]
    let replies = try await concurrently(requests.count) {
      try await server.call(requests[$0].0, requests[$0].1, requests[$0].2)
    }
    for reply in replies {
      #expect(reply.error == "503 unavailable" && reply.headers["retry-after"] != nil)
      #expect(reply.reason == "The database is unavailable; try again shortly.")
    }
    #expect(try await server.call("GET", "/health").status == 200)
    #expect(try await server.get(spatial + "?stale=ok").minors == [1])

    cluster = try await startCluster()
    try await eventually { try await server.call("POST", "/v1/sightings", sightings).status == 200 }
    try await eventually { try await server.call("GET", "/ready").status == 200 }
    #expect(try await server.get(spatial).minors.sorted() == [1, 2])
    await cluster.stop()
  }

  @Test func whatKeepsItFromStartingIsSaidInOneLine() async throws {
    let running = try await TestServer.start()
    let database = try #require(running.database)
    let empty = try TemporaryDirectory()
    func check(_ cause: String, port: Int = 0, _ environment: [String: String]) async throws {
      let outcome = try await RunningProgram(
        RunningProgram.product("beacond"), ["serve", "--port", "\(port)"], environment: environment
      ).finished()
      #expect(outcome.status == 1)
      #expect(outcome.errors.split(separator: "\n").count == 1, "\(outcome.errors)")
      #expect(
        outcome.errors.contains(cause) && !outcome.errors.contains("sesame"), "\(outcome.errors)")
    }
    let usual = ["DATABASE_URL": database, "BEACON_ADMIN_KEY": running.adminKey]
    try await check("port \(running.port)", port: running.port, usual)
    try await check("apt install postgresql", ["BEACON_POSTGRES_BIN": empty.url.path])
    try await check(empty.url.path, ["DATABASE_URL": "host=\(empty.url.path) password=sesame"])
    try await execute(on: database, "insert into migrations values (99, '099_future.sql')")
    try await check("upgrade beacond", usual)
  }
}
