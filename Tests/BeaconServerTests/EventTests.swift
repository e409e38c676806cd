import BeaconContract
import Foundation
import Postgres
import RestMapping
import RestRouting
import Testing

@testable import BeaconRegistry

/// Reads the events that are new since it last did, as `type` or `type detail`.
private struct Reader {
  let server: InMemoryServer
  var since = "0"
  var latest: [JSONValue] = []

  mutating func news() async throws -> [String] {
    let page = try await server.send(.get, "/v1/events?limit=10000&since=\(since)")
    (since, latest) = (page["since"]?.string ?? "", page["events"]?.array ?? [])
    return latest.map { event in
      let type = event["type"]?.string ?? ""
      let detail = ["beacon.recovered": "problem", "zone.entered": "zone", "zone.left": "zone"][
        type]
      return detail.map { "\(type) \(event["data"]?[$0]?.string ?? "")" } ?? type
    }
  }
}

@Suite struct EventTests {
  private let path = InMemoryServer.path(1)
  private let day = 86_400.0

  private func heard(at seconds: Double, _ fields: JSONObject = [:]) -> JSONObject {
    var sighting: JSONObject = ["latitude": 47, "longitude": 8, "accuracy": 5, "rssi": -60]
    sighting["observed_at"] = .time(in: seconds)
    for (name, value) in fields { sighting[name] = value }
    return sighting
  }

  private func heard(by gateway: String, from start: Int) -> [JSONObject] {
    (start..<start + 30).map {
      let time = ISO8601.string(from: Date(timeIntervalSince1970: Double(1_700_000_000 + $0)))
      return ["gateway": .string(gateway), "rssi": -55, "observed_at": .string(time)]
    }
  }

  @Test func aBatteryThatWaversIsOneAlertAndOnlyForTheOwnersBeacons() async throws {
    let server = try await InMemoryServer()
    var reader = Reader(server: server)
    try await server.send(.put, path, ["name": "Door", "floor": "2"])
    for (second, level) in [90.0, 20, 21, 19, 22, 18].enumerated() {
      for minor in 1...2 {
        try await server.report(minor, [heard(at: Double(second - 99), ["battery": .of(level)])])
      }
    }
    #expect(try await reader.news() == ["beacon.low_battery"])
    let data = reader.latest.first?["data"]
    #expect(data?["beacon"]?.string == "\(InMemoryServer.uuid):1:1" && data?["name"] == "Door")
    #expect(data?["battery"] == 20 && data?["floor"] == "2")
    try await server.report(1, [heard(at: -50, ["battery": 100])])
    #expect(try await reader.news() == ["beacon.recovered low_battery"])

    for (second, volts) in [2.5, 2.51, 2.49, 2.55].enumerated() {
      try await server.report(1, [heard(at: Double(second - 40), ["voltage": .of(volts)])])
    }
    #expect(try await reader.news() == ["beacon.low_battery"])
    try await server.send(.patch, path, ["status": "retired"])
    #expect(try await reader.news() == [])
    try await server.send(.put, InMemoryServer.path(2), ["name": "Adopted"])
    #expect(try await reader.news() == ["beacon.low_battery"])
  }

  @Test func eachFlagIsAnnouncedWhenItComesAndWhenItGoes() async throws {
    let server = try await InMemoryServer()
    var reader = Reader(server: server)
    var (news, flags) = ([String](), Set<String>())
    func check() async throws {
      let now = Set(try await server.value("flags", of: 1)?.array?.compactMap(\.string) ?? [])
        .subtracting(["wandering"])
      let expected =
        now.subtracting(flags).map { "beacon.\($0)" }
        + flags.subtracting(now).map { "beacon.recovered \($0)" }
      #expect(try await reader.news().sorted() == expected.sorted())
      (news, flags) = (news + expected, now)
    }
    func hear(at latitude: Double, onDay number: Int) async throws {
      let readings = (0..<6).map {
        heard(at: Double(number - 99) * day + Double($0 * 600), ["latitude": .of(latitude)])
      }
      try await server.report(1, readings)
      try await check()
    }
    try await server.send(.put, path, ["latitude": 47, "longitude": 8])
    for number in 0..<16 { try await hear(at: number < 8 ? 47 : 48, onDay: number) }
    try await server.send(.patch, path, ["latitude": 48, "longitude": 8])
    try await check()
    for number in 32..<64 { try await hear(at: number % 2 == 0 ? 47 : 48, onDay: number / 2) }
    let expected = ["moved", "misplaced", "shared", "recovered misplaced", "recovered moved"]
    #expect(Set(news).isSuperset(of: expected.map { "beacon.\($0)" }), "\(news)")
  }

  @Test func silenceIsAnnouncedOnceHoweverManyServersLook() async throws {
    let server = try await InMemoryServer()
    let servers = try await [server, InMemoryServer(database: server.database)]
    var reader = Reader(server: server)
    func look() async throws {
      try await withThrowingDiscardingTaskGroup { group in
        for each in servers + servers {
          group.addTask { try await each.registry.announceSilentBeacons() }
        }
      }
    }
    for (minor, status) in [(1, "active"), (2, "planned"), (3, "retired"), (4, "active")] {
      try await server.send(.put, InMemoryServer.path(minor), ["status": .string(status)])
    }
    for minor in [1, 2, 3, 5] { try await server.report(minor, [heard(at: -8 * day)]) }
    let imported: JSONValue = [
      "id": .string("\(InMemoryServer.uuid):1:6"), "name": "From elsewhere",
      "observed": [
        "sightings": 3, "battery": 5, "first_seen": .time(in: -20 * day),
        "last_seen": .time(in: -9 * day),
      ],
    ]
    #expect(try await server.send(.post, "/v1/beacons", ["beacons": [imported]])["accepted"] == 1)
    let seq = try await server.registry.state().updateSeq
    try await look()
    try await look()
    #expect(try await reader.news() == ["beacon.silent"])
    #expect(try await server.registry.state().updateSeq == seq)

    try await server.report(1, [heard(at: -7.5 * day)])
    try await server.send(.patch, path, ["name": "Still silent"])
    try await look()
    #expect(try await reader.news() == [])
    try await servers[1].report(1, [heard(at: -5)])
    #expect(try await reader.news() == ["beacon.recovered silent"])
    try await server.send(.patch, InMemoryServer.path(2), ["status": "active"])
    #expect(try await reader.news() == ["beacon.silent"])
  }

  @Test func theLookForSilenceIsSparedUntilAWriteOrTheNextIsDue() async throws {
    let server = try await InMemoryServer()
    var reader = Reader(server: server)
    var calm: Registry.Calm?
    func look() async throws -> [String] {
      _ = try await server.registry.snapshot()
      calm = try await server.registry.announceSilentBeacons(after: calm)
      return try await reader.news()
    }
    try await server.send(.put, path, ["name": "Door"])
    try await server.report(1, [heard(at: -5)])
    #expect(try await look() == [])
    // No write of the registry's is behind this, so only a look could find it.
    try await server.execute("update documents set last_seen = now() - interval '8 days'")
    #expect(try await look() == [])
    try await server.send(.put, InMemoryServer.path(2), ["name": "Hall"])
    #expect(try await look() == ["beacon.silent"])

    try await server.report(2, [heard(at: 2 - 7 * day)])
    let early = try await look()
    try await Task.sleep(for: .seconds(2))
    #expect(try await early + look() == ["beacon.silent"])
  }

  @Test func whatWasSoBeforeTheUpgradeIsNoNews() async throws {
    let server = try await InMemoryServer.clinic()
    for minor in 1...3 {
      try await server.send(.put, InMemoryServer.path(minor), ["name": "Old"])
      try await server.report(minor, [heard(at: (minor < 3 ? -30 : -7.5) * day, ["battery": 5])])
    }
    try await server.send(
      .post, "/v1/presence", ["presence": [["gateway": "west", "online": true]]])
    // As the migration left it, a day ago.
    try await server.execute(
      """
      delete from events; update documents set silent = null, weak_battery = false;
      update gateways set online = null; update registry set events_began = now() - interval '1 day'
      """)
    var reader = Reader(server: server)
    try await server.send(.patch, path, ["name": "Renamed"])
    try await server.registry.announceSilentBeacons()
    try await server.registry.announceSilentGateways()
    #expect(try await reader.news() == ["beacon.silent"])
    #expect(reader.latest.first?["data"]?["beacon"]?.string?.hasSuffix(":3") == true)
    try await server.report(2, [heard(at: -5, ["battery": 4])])
    #expect(try await reader.news() == ["beacon.recovered silent"])
  }

  @Test func aGatewayComesAndGoesOnce() async throws {
    let server = try await InMemoryServer.clinic()
    var reader = Reader(server: server)
    func say(_ isOnline: Bool, at second: Double) async throws {
      let report: JSONValue = [
        "gateway": "west", "online": .bool(isOnline), "observed_at": .time(in: second),
      ]
      try await server.send(.post, "/v1/presence", ["presence": [report]])
    }
    try await server.registry.announceSilentGateways()
    try await say(true, at: -90)
    try await say(true, at: -80)
    #expect(try await reader.news() == ["gateway.online"])
    try await say(false, at: -70)
    try await say(true, at: -75)
    #expect(try await reader.news() == ["gateway.offline"])
    #expect(reader.latest.first?["data"]?["gateway"] == "west")
    try await server.report(1, [["gateway": "west", "observed_at": .time(in: -60)]])
    #expect(try await reader.news() == ["gateway.online"])

    try await server.execute(
      "update gateways set left_at = null, last_seen = last_seen - interval '1 hour'")
    try await withThrowingDiscardingTaskGroup { group in
      for _ in 0..<4 { group.addTask { try await server.registry.announceSilentGateways() } }
    }
    #expect(try await reader.news() == ["gateway.offline"])
  }

  @Test func sightingsThatChangeNoStateTouchNothingOfEvents() async throws {
    let server = try await InMemoryServer.clinic()
    try await server.send(.put, path, ["mobile": true])
    try await server.send(.put, InMemoryServer.path(2), ["name": "Door"])
    func hear(at second: Double, battery: JSONValue) async throws {
      for minor in 1...2 {
        let time = JSONValue.time(in: second)
        try await server.report(
          minor, [["gateway": "west", "rssi": -55, "battery": battery, "observed_at": time]])
      }
    }
    try await hear(at: -30, battery: 9)
    try await server.execute("alter table events rename to away; alter table hooks rename to gone")
    try await hear(at: -20, battery: 8)
    await #expect(throws: InMemoryServer.Unsuccessful.self) { try await hear(at: -10, battery: 90) }
    #expect(try await server.value("battery", of: 1) == 8)
  }

  @Test func zonesAreAnnouncedAndErasedWithTheTrack() async throws {
    let server = try await InMemoryServer.clinic()
    func all() async throws -> [String] {
      var reader = Reader(server: server)
      return try await reader.news()
    }
    let key = try await server.makeKey()
    try await server.send(.put, path, ["mobile": true])
    try await server.report(2, heard(by: "west", from: 0) + heard(by: "east", from: 600))
    try await server.report(1, heard(by: "west", from: 0))
    try await server.report(
      1,
      heard(by: "west", from: 30) + heard(by: "east", from: 600) + heard(by: "above", from: 1_200))
    try await server.report(1, heard(by: "west", from: 1_800), key: key.secret)
    let walk = ["entered West", "left West", "entered East", "left East", "entered West"].map {
      "zone.\($0)"
    }
    #expect(try await all() == walk)
    #expect(try await server.call(.get, "/v1/events", key: key.secret).status == 403)

    // Ten seconds into the second stay.
    try await server.send(.delete, path + "/track?before=2023-11-14T22:23:30Z")
    #expect(try await all() == Array(walk[3...]))
    try await server.send(.delete, "/v1/keys/\(key.id)?erase=true")
    #expect(try await !all().contains("zone.entered West"))
    try await server.report(1, heard(by: "east", from: 2_400) + [heard(at: 0, ["battery": 3])])
    #expect(try await all().contains("beacon.low_battery"))
    try await server.send(.delete, path + "/track")
    #expect(try await all() == ["beacon.low_battery"])
    try await server.send(.delete, path)
    #expect(try await all() == [])
  }

  @Test func aReaderThatResumesMissesNothing() async throws {
    let server = try await InMemoryServer()
    let other = try await InMemoryServer(database: server.database)
    for minor in 0..<40 { try await server.send(.put, InMemoryServer.path(minor), [:]) }
    var (seen, since) = ([JSONValue](), "0")
    try await withThrowingDiscardingTaskGroup { group in
      for minor in 0..<40 {
        let reading = heard(at: -1, ["battery": 1])
        group.addTask { try await (minor % 2 == 0 ? server : other).report(minor, [reading]) }
      }
      while seen.count < 40 {
        let page = try await server.send(.get, "/v1/events?since=\(since)&limit=3&wait=30")
        let events = try #require(page["events"]?.array)
        try #require((1...3).contains(events.count) && page["missed"] == false)
        (seen, since) = (seen + events, page["since"]?.string ?? "")
      }
    }
    #expect(try await server.send(.get, "/v1/events")["events"]?.array == seen)
    let next = try await server.send(.get, "/v1/events?limit=39&type=beacon.*")["next"]?.string
    #expect(try await server.send(.get, next ?? "")["events"]?.array == Array(seen[39...]))
    #expect(try await server.send(.get, "/v1/events?type=zone.left")["events"] == [])
    #expect(try await server.send(.get, "/v1/events?since=now")["since"]?.string == since)

    // A restore takes the counter back, and yet no id comes again.
    try await server.execute("delete from events; update registry set last_event = 0")
    try await server.report(1, [heard(at: 0, ["battery": 99])])
    #expect(try await server.send(.get, "/v1/events?since=\(since)")["events"]?.array?.count == 1)
  }

  @Test func eventsExpireAndThoseWhoLackedThemAreTold() async throws {
    let server = try await InMemoryServer()
    try await server.send(.post, "/v1/hooks", ["url": "https://receiver.invalid/"])
    try await server.send(.put, path, [:])
    for (second, level) in [(-9.0, 1.0), (-8, 99)] {
      try await server.report(1, [heard(at: second, ["battery": .of(level)])])
    }
    let ids =
      try await server.send(.get, "/v1/events")["events"]?.array?.compactMap { $0["id"]?.string }
      ?? []
    #expect(try await server.registry.pruneEvents(before: Date() - 60) == 0)
    #expect(try await server.registry.hooks().map(\.waiting) == [2])
    #expect(try await server.registry.pruneEvents(before: Date() + 1) == 2)
    #expect(try await server.registry.hooks().map { [$0.waiting, $0.dropped] } == [[0, 2]])
    for (since, missed) in zip(["0"] + ids, [false, true, false]) {
      #expect(try await server.send(.get, "/v1/events?since=\(since)")["missed"]?.bool == missed)
    }
  }

  @Test func anEventThatIsRefusedAgainAndAgainGoesBehindTheRest() async throws {
    let server = try await InMemoryServer()
    let (registry, holder) = (server.registry, UUID())
    try await server.send(.post, "/v1/hooks", ["url": "https://receiver.invalid/"])
    try await server.send(.put, path, [:])
    for (second, level) in [(-9.0, 1.0), (-8, 99)] {
      try await server.report(1, [heard(at: second, ["battery": .of(level)])])
    }
    #expect(try await registry.holdHooks(as: holder) == [1])
    var kinds: [RegistryEvent.Kind] = []
    for status in [nil, 503, 429, 500, 500, 400, 500, 500] {
      let delivery = try #require(await registry.delivery(of: 1, heldBy: holder, after: nil))
      kinds.append(delivery.event.type)
      try await registry.noteFailure(
        of: delivery, status: status, reason: "no", retryAfter: .seconds(60))
      #expect(try await registry.holdHooks(as: holder) == [])
      try await server.execute("update hooks set paused_until = now(), held_until = 'infinity'")
    }
    #expect(kinds == Array(repeating: .lowBattery, count: 8))
    #expect(try await registry.holdHooks(as: UUID()) == [])
    let second = try await registry.delivery(of: 1, heldBy: holder, after: nil)
    #expect(second?.event.type == .recovered)
    #expect(try await registry.delivery(of: 1, heldBy: holder, after: second) == nil)
    try await server.execute("update deliveries set postponed_until = now()")
    #expect(
      try await registry.delivery(of: 1, heldBy: holder, after: nil)?.event.type == .lowBattery)
  }

  @Test func pausesDoubleUpToTenMinutes() {
    for (failing, seconds) in [(0, 1.0), (1, 2), (5, 32), (10, 600), (5_000, 600)] {
      let pause = Retry(after: nil, failing: failing, refusals: 0, asked: 0).pause
      #expect((0.8 * seconds...seconds).contains(pause))
    }
    #expect(Retry(after: 429, failing: 0, refusals: 0, asked: 1e12).pause == 3_600)
  }

  @Test func aHookThatMakesNoSenseIsRefusedWithTheCause() async throws {
    let server = try await InMemoryServer()
    let url: JSONValue = "https://receiver.invalid/"
    let causes: [(JSONValue, String)] = [
      ([:], "url"), (["url": "receiver.invalid"], "https://"),
      (["url": "http://[::1]/"], "--hook-allow"),
      (["url": url, "events": []], "empty"),
      (["url": url, "events": ["low"]], "beacon.low_battery"),
      (["url": url, "format": "xml"], "json or text"),
      (["url": url, "event": "a"], "unknown field"),
      (["url": "https://a.invalid/\u{0}"], "NUL"),
    ]
    for (body, cause) in causes {
      let (status, reply) = try await server.call(.post, "/v1/hooks", body)
      #expect(status == 400 && reply["reason"]?.string?.contains(cause) == true, "\(reply)")
    }
    #expect(try await server.call(.delete, "/v1/hooks/99999999999").status == 404)
    #expect(try await server.registry.hooks() == [])
  }
}
