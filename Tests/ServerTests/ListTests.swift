import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct ListTests {
  @Test func everyFilterChoosesItsBeaconsInListsAndCounts() async throws {
    let fleet = try await Fleet()
    try await fleet.register([
      fleet.item(1, at: Point(30, 30), #""name":"Café Door","floor":"1""#),
      fleet.item(2, at: Point(31, 31), #""name":"Stairs","floor":"10","status":"planned""#),
      fleet.item(3, at: Point(30, 30), #""name":"Old door","status":"retired""#), fleet.item(4),
      #"{"uuid":"\#(fleet.uuid)","major":2,"minor":5}"#,
    ])
    try await fleet.report([
      fleet.item(1, at: Point(30, 30), observed(minutes: 120)),
      fleet.item(6, at: Point(32, 32), observed(minutes: 0) + #","battery":20"#),
    ])
    let expectations: KeyValuePairs<String, [Int]> = [
      "": [1, 2, 4, 6, 5], "bbox=30,30,31,31": [1, 2], "major=2": [5], "minor=4": [4],
      "floor=1": [1], "status=planned": [2], "status=active": [1, 4, 6, 5], "status=retired": [3],
      "status=retired&bbox=29,29,33,33": [3], "flag=low_battery": [6], "flag=moved": [],
      "name=DOOR": [1], "name=CAF%C3%89+d": [1], "name=%25": [],
      "seen_before=2025-01-01T02:00:00Z": [6], "seen_after=2025-01-01T02:00:00Z": [1],
      "seen_after=2025-01-01T03:00:00+01:00": [1], "seen_after=2025-01-01": [1, 6],
      "needs_visit_since=2025-01-01T01:00:00Z": [4, 6, 5], "major=1&floor=10&name=door": [],
      "placed=true": [1, 2, 6], "placed=false": [4, 5], "placed=false&bbox=30,30,31,31": [],
    ]
    for (query, minors) in expectations {
      #expect(try await fleet.list(query).minors == minors, "\(query)")
      let count = try await fleet.server.get("/v1/count?uuid=\(fleet.uuid.uppercased())&\(query)")
      #expect(count.at("count").int == minors.count, "\(query)")
    }
    #expect(try await fleet.list("lat=33&lon=33&status=active").minors == [6, 1])
  }

  @Test(arguments: [
    "colour=red", "bbox=1,2,3", "bbox=0,5,1,4", "bbox=181,0,0,1", "bbox=nan,0,1,1", "uuid=x",
    "major=65536", "minor=-1", "status=lost", "flag=odd", "seen_after=yesterday", "limit=0",
    "limit=10001", "lat=91&lon=0", "lat=1", "radius=-1&lat=1&lon=1", "after=x", "major=1&major=2",
  ])
  func aBadParameterIsNamed(query: String) async throws {
    let reply = try await TestServer.shared().call("GET", "/v1/beacons?\(query)")
    #expect(reply.error == "400 bad_request")
    #expect(reply.reason.contains(query.prefix { $0 != "=" }))
  }

  @Test(arguments: ["", "&bbox=40,40,41,41"])
  func cursorsNeitherSkipNorRepeatUnderWrites(box: String) async throws {
    let fleet = try await Fleet()
    var random = SeededGenerator(seed: 3)
    func item(_ minor: Int, floor: String = "a%b") -> String {
      let point = Point(.random(in: 40...41, using: &random), .random(in: 40...41, using: &random))
      return fleet.item(minor, at: point, #""floor":"\#(floor)""#)
    }
    let lasting = Array(stride(from: 0, to: 120, by: 2))
    try await fleet.register(lasting.map { item($0) } + [item(999, floor: "other")])
    let pages = try await fleet.server.pages(
      "/v1/beacons?uuid=\(fleet.uuid)&floor=a%25b&limit=7\(box)"
    ) {
      let passing = (0..<2).map { _ in 2 * Int.random(in: 0..<60, using: &random) + 1 }
      try await fleet.register((lasting + passing).map { item($0) })
      try await fleet.server.send("DELETE", fleet.path(passing[0]))
    }
    let seen = pages.flatMap(\.minors)
    #expect(seen.filter { $0.isMultiple(of: 2) } == lasting)
    #expect(Set(seen).count == seen.count && !seen.contains(999))
  }

  @Test func pagesHoldAHundredAndTheLastHasNoNext() async throws {
    let fleet = try await Fleet()
    try await fleet.register((0..<200).map { fleet.item($0, at: Point(Double($0 / 30), -80)) })
    for order in ["", "&lat=-80&lon=0"] {
      let pages = try await fleet.server.pages("/v1/beacons?uuid=\(fleet.uuid)\(order)")
      #expect(pages.map(\.minors) == [Array(0..<100), Array(100..<200)])
    }
  }

  @Test func lookupGivesTheKnownOnesOnce() async throws {
    let fleet = try await Fleet()
    try await fleet.register([fleet.item(1), fleet.item(2)])
    let ids = [2, 9, 1, 2].map { "\"\(fleet.id($0).uppercased())\"" }
    let found = try await fleet.server.send("POST", "/v1/lookup", batch("ids", ids), key: nil)
    #expect(try await found.rows == [fleet.row(2), fleet.row(1)])
    let bad = try await fleet.server.call("POST", "/v1/lookup", batch("ids", [ids[0], "\"x\""]))
    #expect(bad.status == 400 && bad.reason.contains("ids[1]"))
  }

  @Test func totalsFollowRetirementsAndAreTheSameOnANewServer() async throws {
    let fleet = try await Fleet(on: TestServer.start())
    func totals(on server: TestServer) async throws -> [JSONValue] {
      try await [
        server.get("/v1/count").at("count"),
        server.get("/v1/count?status=retired").at("count"),
      ]
    }
    let retired = #""status":"retired""#
    try await fleet.register([fleet.item(1, at: Point(5, 5)), fleet.item(2, retired)])
    try await fleet.register((3...6).map { fleet.item($0, #""status":"planned""#) })
    #expect(try await totals(on: fleet.server) == [5, 1])
    try await fleet.register([fleet.item(1, retired), fleet.item(3, retired)])
    try await fleet.server.send("DELETE", fleet.path(2))
    #expect(try await totals(on: fleet.server) == [3, 2])
    #expect(try await totals(on: .start(database: fleet.server.database)) == [3, 2])
  }

  @Test func clustersSplitAsTheMapZoomsIn() async throws {
    let fleet = try await Fleet()
    let longitudes = [100.25, 100.75, 100.75]
    try await fleet.register(longitudes.enumerated().map { fleet.item($0, at: Point($1, 70.5)) })
    let far = try await fleet.server.get("/v1/clusters?bbox=100,70,101,71&zoom=0")
    #expect([far.at("count"), far.at("clusters.0.count")] == [3, 3])
    #expect(far.at("clusters.0.bbox") == [100.25, 70.5, 100.75, 70.5])
    #expect(abs((far.at("clusters.0.center.0").double ?? 0) - 100.5833) < 1e-3)
    let near = try await fleet.server.get("/v1/clusters?bbox=100,70,101,71&zoom=10").at("clusters")
      .list
    #expect(
      Set(near.map { [$0.at("count"), $0.at("row.value.minor")] }) == [[1, 0], [2, .null]])
  }

  @Test func clustersWithoutABoxStillFollowTheZoom() async throws {
    let fleet = try await Fleet()
    try await fleet.register([20, 60].enumerated().map { fleet.item($0, at: Point($1, 30)) })
    let world = try await fleet.server.get("/v1/clusters?uuid=\(fleet.uuid)&zoom=3")
    #expect(world.at("clusters").list.map { $0.at("count") } == [1, 1])
  }

  @Test func changesListRowsAndRemovalsPageByPage() async throws {
    let fleet = try await Fleet()
    let (inside, outside) = (Point(60, 60), Point(70, 70))
    try await fleet.register((1...5).map { fleet.item($0, at: inside) })
    var since = try await fleet.server.get("/v1/changes?since=now").at("update_seq")
    try await fleet.register([
      fleet.item(1, #""name":"edited""#), fleet.item(2, at: outside),
      fleet.item(3, #""status":"retired""#), fleet.item(6, at: inside),
    ])
    try await fleet.server.send("DELETE", fleet.path(4))
    let end = try await fleet.server.updateSeq()
    var (rows, removed): ([String], [String]) = ([], [])
    while try #require(since.int) < end {
      let page = try await fleet.server.get("/v1/changes?since=\(since)&bbox=59,59,61,61&limit=3")
      #expect(page.rows.count + page.at("removed").list.count <= 3)
      rows += page.ids
      removed += page.at("removed").list.map(\.text)
      since = page.at("update_seq")
    }
    #expect(rows == [1, 6].map(fleet.id))
    #expect(removed.filter { $0.hasPrefix(fleet.uuid) } == [2, 3, 4].map(fleet.id))
  }

  @Test(arguments: ["since=99999999999", "since=1&epoch=00000000-0000-0000-0000-000000000000"])
  func changesFromAnotherHistorySayToStartAgain(query: String) async throws {
    #expect(try await TestServer.shared().get("/v1/changes?limit=1&\(query)").at("reset") == true)
  }
}
