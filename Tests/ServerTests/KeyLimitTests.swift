import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite(.serialized) struct KeyLimitTests {
  private func makeKey(_ limits: String, on server: TestServer) async throws -> String {
    try await server.send("POST", "/v1/keys", #"{"name":"a","role":"submit",\#(limits)}"#).at("key")
      .text
  }

  @Test func aLimitThatMakesNoSenseIsRefused() async throws {
    let server = try await TestServer.shared()
    let causes = [
      #""role":"submit","edits":["no such place"]"#: "no venue \"no such place\"",
      #""role":"submit","edits":["\u0000"]"#: "no venue",
      #""role":"submit","edits":"hq""#: "edits", #""role":"admin","edits":["hq"]"#: "role submit",
      #""role":"admin","edits":[]"#: "role submit", #""role":"read","edits":["hq"]"#: "role submit",
      #""role":"read","known_only":true"#: "known_only",
      #""role":"read","expires_at":"2020-01-01T00:00:00Z""#: "past",
      #""role":"read","expires_at":"soon""#: "expires_at",
    ]
    for (fields, cause) in causes {
      let reply = try await server.call("POST", "/v1/keys", #"{"name":"a",\#(fields)}"#)
      #expect(reply.status == 400 && reply.reason.contains(cause), "\(reply.text)")
    }
  }

  @Test func aKnownOnlyKeyReportsOnlyRegisteredBeacons() async throws {
    let fleet = try await Fleet()
    let key = try await makeKey(#""known_only":true"#, on: fleet.server)
    try await fleet.register([fleet.item(1), fleet.item(4)])
    try await fleet.server.send("DELETE", fleet.path(4))
    try await fleet.report([fleet.item(2, at: Point(10, 50))])
    let receipt = try await fleet.report(
      (1...4).map { fleet.item($0, at: Point(11, 50)) }, key: key)
    #expect(receipt.at("accepted") == 1)
    #expect(receipt.at("rejected").list.map { $0.at("index") } == [1, 2, 3])
    #expect(receipt.at("rejected.0.reason").text.contains("not registered"))

    let report = """
      {"timestamp":1735689600000,"position":{"latitude":50,"longitude":11},\
      "bluetoothBeacons":[\(fleet.entry(1)),\(fleet.entry(5))]}
      """
    try await fleet.server.send("POST", "/v2/geosubmit", batch("items", [report]), key: key)
    #expect(try await fleet.list().rows.map { $0.at("value.sightings") } == [2, 1])
  }

  @Test func aKeyStopsAtItsExpiryAndSoDoItsFeeds() async throws {
    let fleet = try await Fleet(on: .start(["--private"]))
    let server = fleet.server
    let end = ISO8601.string(from: Date() + 3)
    let key = try await makeKey(#""expires_at":"\#(end)""#, on: server)
    let continuous = try await server.open("/places/_changes?feed=continuous&limit=1", key: key)
    let native = try await server.open("/v1/changes?wait=60", key: key)
    try await server.waitForFeeds(2)
    try await eventually { try await server.call("GET", "/places", key: key).status == 401 }
    #expect(try await server.call("GET", "/places", key: key).reason == "The key has expired.")
    try await fleet.register([fleet.item(1)])
    #expect(try await continuous.readReply().text == "{\"last_seq\":0}\n")
    #expect(try await native.readReply().status == 401)
    #expect(try await server.get("/v1/keys").at("keys.0.expires_at").text == end)
  }

  @Test func everyServerLearnsWhenAKeyWasUsedFromOneWrite() async throws {
    let first = try await TestServer.start()
    let second = try await TestServer.start(database: first.database)
    let key = try await first.makeKey("read").secret
    func lastUse(_ server: TestServer) async throws -> JSONValue {
      try await server.get("/v1/keys").at("keys.0.last_used_at")
    }
    #expect(try await lastUse(first) == .null)
    try await first.send("GET", "/places", key: key)
    let used = try await lastUse(first)
    #expect(abs(try #require(ISO8601.date(from: used.text)).timeIntervalSinceNow) < 60)
    try await eventually { try await lastUse(second) != .null }
    let stored = try await lastUse(second)
    for _ in 0..<20 { try await first.send("GET", "/places", key: key) }
    #expect(try await lastUse(second) == stored)
  }

  @Test func sightingsAreCountedForEachKeyAndABatchIsNeverTooLarge() async throws {
    let fleet = try await Fleet(on: .start(["--sighting-limit", "0.1"]))
    let other = try await fleet.server.makeKey("submit").secret
    func send(_ minors: Range<Int>, key: String = TestServer.adminKey) async throws
      -> RawConnection.Reply
    {
      let items = minors.map { fleet.item($0, at: Point(10, 50)) }
      return try await fleet.server.call(
        "POST", "/v1/sightings", batch("sightings", items), key: key)
    }
    #expect(try await send(0..<3).status == 200)
    #expect(try await send(3..<5).status == 200)
    let refused = try await send(5..<10)
    #expect(refused.status == 429 && refused.reason.contains("sightings a second"))
    #expect((20...40).contains(refused.headers["retry-after"].flatMap { Int($0) } ?? 0))
    #expect(try await send(10..<60, key: other).status == 200)
    let report = """
      {"timestamp":1735689600000,"position":{"latitude":50,"longitude":11},\
      "bluetoothBeacons":[\(fleet.entry(99))]}
      """
    let stumbled = try await fleet.server.call(
      "POST", "/v2/geosubmit", batch("items", [report]), key: other)
    #expect(stumbled.status == 429)
    #expect(try await fleet.list().rows.count == 55)
  }

  @Test func anImportWaitsOutALimitHoweverLong() async throws {
    let fleet = try await Fleet(on: .start(["--sighting-limit", "0.001"]))
    try await fleet.report([fleet.item(1, at: Point(10, 50))])
    let file =
      "uuid,major,minor,latitude,longitude,rssi,time\n\(fleet.uuid),1,2,50,10,-70,2025-01-01T00:00:00Z\n"
    let command = try fleet.server.startBeacon(["import", "-"], input: file)
    try await eventually { command.errors.contains("Waiting") || !command.isRunning }
    try await fleet.server.stop()
    let unlimited = try await TestServer.start(
      database: fleet.server.database, port: fleet.server.port)
    let outcome = try await command.finished()
    #expect(outcome.status == 0 && outcome.errors.contains("rate limit"), "\(outcome.errors)")
    #expect(try await unlimited.get("/v1/beacons").minors == [1, 2])
  }

  @Test(arguments: [0, 1, 2]) func readersWithoutAKeyAreCountedByAddress(proxies: Int) async throws
  {
    let server = try await TestServer.start(["--keyless-limit", "0.001", "--proxies", "\(proxies)"])
    func status(from client: String, claiming claim: String = "", key: String? = nil) async throws
      -> Int
    {
      let chain = claim + client + (proxies == 2 ? ", 192.0.2.200" : "")
      return try await server.call(
        "GET", "/v1/count", key: key, headers: ["X-Forwarded-For": chain]
      ).status
    }
    #expect(try await status(from: "192.0.2.1") == 200)
    for same in ["192.0.2.1", "192.0.2.1:4711", "::ffff:192.0.2.1"] {
      #expect(try await status(from: same, claiming: "198.51.100.7, ") == 429)
    }
    #expect(try await status(from: "192.0.2.1", key: "a guess") == 429)
    #expect(try await status(from: "192.0.2.1", key: server.adminKey) == 200)
    for other in ["192.0.2.2", "2001:db8:0:1::1", "2001:db8:0:2::1"] {
      #expect(try await status(from: other) == (proxies == 0 ? 429 : 200))
    }
    #expect(try await status(from: "[2001:db8:0:1::9]:443") == 429)
    for _ in 0..<3 { #expect(try await server.call("GET", "/ready", key: nil).status == 200) }
  }

  @Test func theCommandMakesAndListsAKeyWithLimits() async throws {
    let server = try await TestServer.start()
    for venue in ["b", "a"] { try await server.send("PUT", "/v1/venues/\(venue)", "{}") }
    let made = try await server.beacon(
      "keys", "create", "Installer", "--edits", "b", "--edits", "a", "--known-only", "--expires",
      "30d")
    let secret = made.output.trimmingCharacters(in: .whitespacesAndNewlines)
    try await server.send("PUT", "/v1/venues/a", #"{"name":"A"}"#, key: secret)
    let end = ISO8601.date(from: try await server.get("/v1/keys").at("keys.0.expires_at").text)
    #expect(abs(try #require(end).timeIntervalSinceNow - 30 * 86_400) < 600)
    let listed = try await server.beacon("keys").output
    #expect(
      listed.contains(/Installer +submit +a, b +known only +\S+ +just now +\d{4}-/), "\(listed)")
    let vague = try await server.beacon("keys", "create", "x", "--expires", "soon")
    #expect(vague.status == 2 && vague.errors.contains("30d"))
  }
}
