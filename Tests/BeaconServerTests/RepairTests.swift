import BeaconContract
import Foundation
import Postgres
import RestMapping
import RestRouting
import TestSupport
import Testing

@testable import BeaconRegistry

@Suite struct RepairTests {
  private let path = InMemoryServer.path(1)

  private static func time(_ second: Int) -> String {
    ISO8601.string(from: Date(timeIntervalSince1970: 1.7e9 + Double(second)))
  }

  private func heard(_ seconds: some Sequence<Int>, _ more: JSONObject = [:]) -> [JSONObject] {
    seconds.map { second in
      var sighting: JSONObject = [
        "latitude": 47, "longitude": 8, "rssi": -70, "observed_at": .string(Self.time(second)),
      ]
      for (name, value) in more { sighting[name] = value }
      return sighting
    }
  }

  // MARK: Erasing

  /// What is erased: a key, a minor and seconds.
  struct Case: Sendable {
    var key: Int?
    var minor: Int?
    var seconds: Range<Int>?

    var query: String {
      [
        key.map { "key_id=\($0)" }, minor.map { "beacon=\(InMemoryServer.uuid):1:\($0)" },
        seconds.map { "from=\(time($0.lowerBound))&to=\(time($0.upperBound))" },
      ].compactMap { $0 }.joined(separator: "&")
    }
  }

  /// Beacon 1 takes several windows, 2 is surveyed, 3 is heard by one key, and 4 is heard early.
  @Test(arguments: [
    Case(key: 2), Case(key: 1, seconds: 500..<1_900), Case(key: 2, minor: 2),
    Case(seconds: 0..<100), Case(minor: 1, seconds: 2_000..<9_000),
  ])
  func erasingLeavesWhatNeverSendingWould(_ erased: Case) async throws {
    let (server, twin) = try await (InMemoryServer.clinic(), InMemoryServer.clinic())
    var random = SeededGenerator(seed: 16)
    var count = 0
    for key in 1...2 {
      let secrets = try await (server.makeKey().secret, twin.makeKey().secret)
      for (minor, seconds, step) in [(1, 2_400, 2), (2, 2_400, 24), (3, 60, 2), (4, 100, 10)]
      where minor != 3 || key == 2 {
        let all = stride(from: key - 1, to: seconds, by: step).map { second in
          var more: JSONObject = [
            "rssi": .of(Double(Int.random(in: -90 ... -50, using: &random))), "accuracy": 3,
            "longitude": .of(8 + .random(in: 0...0.0001, using: &random)),
            "battery": .of(Double(100 - second / 25)), "name": .string("by \(key)"),
          ]
          if minor == 2 { (more["venue"], more["floor"]) = ("clinic", .string("\(key)")) }
          return (second, heard([second], more)[0])
        }
        let kept = all.filter {
          erased.key ?? key != key || erased.minor ?? minor != minor
            || erased.seconds?.contains($0.0) == false
        }
        count += all.count - kept.count
        try await server.report(minor, all.map(\.1), key: secrets.0)
        if !kept.isEmpty { try await twin.report(minor, kept.map(\.1), key: secrets.1) }
      }
    }
    #expect(try await server.observed() != twin.observed())
    let job = try await server.send(.delete, "/v1/sightings?wait=60&" + erased.query)
    #expect(job["removed"]?.int == count && job["finished_at"] != nil)
    for (left, right) in try await zip(server.observed(), twin.observed()) {
      #expect(left == right)
    }
    #expect(try await server.send(.get, "/v1/keys")["keys"]?.array?.count == 2)
  }

  @Test func aLongTrackIsFollowedAgainInSteps() async throws {
    let (server, twin) = try await (InMemoryServer.clinic(), InMemoryServer.clinic())
    let key = try await server.makeKey()
    let walk: [JSONObject] = (0..<4_300).map {
      [
        "gateway": $0 / 700 % 2 == 0 ? "west" : "east", "rssi": -55,
        "observed_at": .string(Self.time($0)),
      ]
    }
    for registry in [server, twin] {
      try await registry.send(.put, path, ["mobile": true])
      try await registry.report(1, Array(walk[..<100]))
    }
    let wrong: [JSONObject] = (100..<160).map {
      ["gateway": "above", "rssi": -40, "observed_at": .string(Self.time($0))]
    }
    try await server.report(1, wrong, key: key.secret)
    for registry in [server, twin] { try await registry.report(1, Array(walk[100...])) }
    func track(in server: InMemoryServer) async throws -> [[JSONValue?]] {
      try await server.send(.get, path + "/track")["stays"]?.array?
        .map { [$0["start"], $0["end"], $0["zone"], $0["floor"]] } ?? []
    }
    #expect(try await track(in: server) != track(in: twin))
    try await server.send(.delete, "/v1/sightings?wait=60&key_id=\(key.id)")
    #expect(try await track(in: server) == track(in: twin))
    #expect(try await server.value("zone", of: 1) == twin.value("zone", of: 1))
  }

  @Test func sightingsThatDisplacedNothingAreErasedWithoutRereading() async throws {
    let server = try await InMemoryServer()
    let key = try await server.makeKey()
    try await server.report(1, heard(0..<1_500))
    try await server.report(1, heard(700..<712, ["rssi": -99]), key: key.secret)
    let job = try await server.send(.delete, "/v1/sightings?key_id=\(key.id)")
    #expect(job["removed"] == 12 && job["reread"] == 0)
    #expect(
      try await server.report(1, heard([700], ["rssi": -99]), key: key.secret)["accepted"] == 1)
  }

  @Test func erasingAPeriodTakesPrunedSightingsOutOfThePosition() async throws {
    let server = try await InMemoryServer()
    try await server.report(1, heard(0..<20))
    let before = try await server.row(1)["geometry"]
    try await server.report(1, heard(100..<120, ["latitude": 47.0005, "rssi": -40, "battery": 3]))
    _ = try await server.registry.pruneSightings(before: Date())
    try await server.send(.delete, "/v1/sightings?from=\(Self.time(100))")
    #expect(try await server.row(1)["geometry"] == before)
    #expect(try await server.value("battery", of: 1) == nil)
  }

  @Test func erasingAnOldSurveyTakesNothingFromTheOneThatReplacedIt() async throws {
    let server = try await InMemoryServer.clinic()
    let indoors: JSONObject = ["venue": "clinic", "floor": "1"]
    try await server.report(1, heard(0..<10, indoors))
    try await server.send(.delete, path + "/radio-map")
    try await server.report(1, heard(100..<110, indoors))
    let before = try await server.text(of: ["radio_maps", "heard_floors"])
    try await server.send(.delete, "/v1/sightings?to=\(Self.time(50))")
    #expect(try await server.text(of: ["radio_maps", "heard_floors"]) == before)
  }

  @Test func whatCannotBeMeantErasesNothing() async throws {
    let server = try await InMemoryServer()
    try await server.report(1, heard([0]))
    for (query, status) in [
      ("", 400), ("wait=1", 400), ("key=0", 400), ("beacon=", 400), ("key_id=7", 404),
      ("beacon=\(InMemoryServer.uuid):1:2", 404), ("from=\(Self.time(1))&to=\(Self.time(0))", 400),
    ] {
      #expect(try await server.call(.delete, "/v1/sightings?" + query).status == status, "\(query)")
    }
    #expect(try await server.value("sightings", of: 1) == 1)
  }

  // MARK: Jobs

  @Test func serversShareAJobWhileSightingsArrive() async throws {
    let (server, twin) = try await (InMemoryServer(), InMemoryServer())
    let other = try await InMemoryServer(database: server.database)
    let key = try await server.makeKey()
    try await server.report(
      1, heard(0..<2_500, ["latitude": 47.001, "rssi": -40]), key: key.secret)
    for registry in [server, twin] { try await registry.report(1, heard(0..<2_500)) }

    let begun = try await server.call(.delete, "/v1/sightings?wait=0&key_id=\(key.id)")
    #expect(begun.status == 202 && begun.json["finished_at"] == nil)
    async let first = server.send(.get, "/v1/jobs/1?wait=60")
    async let second = other.send(.get, "/v1/jobs/1?wait=60")
    for late in 1...20 {
      let sightings = heard(
        [-late, 2_500 + late], ["rssi": -65, "battery": .of(Double(50 + late))])
      for registry in [server, twin] { try await registry.report(1, sightings) }
    }
    #expect(try await [first["removed"], second["removed"]] == [2_500, 2_500])
    #expect(try await other.observed() == twin.observed())
  }

  @Test func aFailingJobHoldsUpNoOther() async throws {
    let server = try await InMemoryServer()
    try await server.report(1, heard([0]))
    try await server.execute("update evidence set state = 'damaged'")
    try await server.report(2, heard([0]))
    let erase = "/v1/sightings?beacon=\(InMemoryServer.uuid):1:"
    #expect(try await server.send(.delete, erase + "1")["error"] != nil)
    #expect(try await server.send(.delete, erase + "2")["removed"] == 1)
    #expect(try await server.send(.get, "/v1/jobs")["jobs"]?.array?.map { $0["id"] } == [1, 2])
  }

  @Test func pruningGoesThroughManyBeaconsAndLongOnes() async throws {
    let server = try await InMemoryServer()
    let many = (2..<260).map { minor -> JSONValue in
      .object(
        heard(
          [0], ["uuid": .string(InMemoryServer.uuid), "major": 1, "minor": .of(Double(minor))])[0])
    }
    try await server.send(.post, "/v1/sightings", ["sightings": .array(many)])
    try await server.report(130, heard(1..<2_300))
    let before = try await server.send(.get, "/v1/beacons")
    #expect(
      try await server.registry.pruneSightings(before: Date(timeIntervalSince1970: 1.7e9 + 2_200))
        == 258 + 2_199)
    #expect(try await server.text(of: ["sightings"])[0].count == 100)
    #expect(try await server.send(.get, "/v1/beacons") == before)
    #expect(try await server.report(130, heard([2_199, 2_200]))["duplicates"] == 1)
  }

  // MARK: Deleting, resetting and purging

  @Test func aBeaconMadeAgainNeverMeetsItsLeftovers() async throws {
    let (server, twin) = try await (InMemoryServer(), InMemoryServer())
    try await server.report(1, heard(0..<2_100, ["battery": 5]) + heard(0..<3))
    try await server.send(.delete, path)
    #expect(try await server.call(.get, path + "/sightings").status == 404)
    for registry in [server, twin] {
      #expect(try await registry.report(1, heard(0..<3))["accepted"] == 3)
      try await registry.send(.delete, "/v1/sightings?wait=0&from=\(Self.time(2))")
    }
    #expect(try await server.text(of: ["sightings"])[0].count == 2_106)
    #expect(
      try await server.send(.get, path + "/sightings") == twin.send(.get, path + "/sightings"))
    #expect(try await server.send(.get, "/v1/jobs/1?wait=60")["removed"] == 2_103)
    try await twin.send(.get, "/v1/jobs/1?wait=60")
    #expect(try await server.row(1)["value"] == twin.row(1)["value"])
    #expect(try await server.registry.pruneSightings(before: Date()) == 2)
    #expect(try await server.text(of: ["sightings", "leftovers"]) == [[], []])
  }

  @Test(arguments: [false, true])
  func noOldSightingComesBackAfterAFreshStart(isCleanedUp: Bool) async throws {
    let server = try await InMemoryServer()
    try await server.send(.put, path, ["name": "Door"])
    let dying: JSONObject = ["battery": 2, "latitude": 48]
    var old = heard(0..<5, dying)
    old[0]["untimed"] = true
    old[1]["observed_at"] = .time(in: 7_200)
    try await server.report(1, old)
    let row = try await server.send(.delete, path + "/observations")
    #expect(row["geometry"] == .null && row["value"]?["name"] == "Door")
    #expect(row["value"]?["flags"] == nil && row["value"]?["battery"] == nil)
    if isCleanedUp {
      #expect(try await server.send(.get, "/v1/jobs/1?wait=60")["removed"] == 5)
      #expect(try await server.text(of: ["sightings where latitude is not null"]) == [[]])
    }

    old[0]["observed_at"] = .time(in: 1)
    let receipt = try await server.report(1, old + heard([9], dying))
    #expect(receipt["accepted"] == 0 && receipt["rejected"]?.array?.count == 4)
    try await server.report(1, heard([0], ["observed_at": .time(in: 1), "battery": 99]))
    let key = try await server.makeKey()
    try await server.report(1, heard([0], ["observed_at": .time(in: 2)]), key: key.secret)
    try await server.send(.delete, "/v1/keys/\(key.id)?erase=true")
    #expect(try await server.row(1)["geometry"]?["coordinates"] == [8, 47])
    #expect(try await server.value("battery", of: 1) == 99)
    #expect(try await server.send(.get, path + "/sightings")["sightings"]?.array?.count == 1)
  }

  @Test func aPurgeMakesOnlyThoseStartOverWhoMissedADeletion() async throws {
    let server = try await InMemoryServer()
    let lagging = try await InMemoryServer(database: server.database)
    for minor in [2, 3, 1] { try await server.report(minor, heard(0..<(minor == 1 ? 2_001 : 1))) }
    func next(after page: JSONValue) async throws -> JSONValue {
      let place = "since=\(page["update_seq"] ?? .null)&epoch=\(page["epoch"]?.string ?? "")"
      return try await server.send(.get, "/v1/changes?limit=1&" + place)
    }
    let behind = try await lagging.send(.get, "/v1/changes?since=0&bbox=0,0,50,50")
    let one = "/v1/deleted?beacon=\(InMemoryServer.uuid):1:1"
    #expect(try await server.call(.delete, one).status == 409)
    try await server.send(.put, path, ["name": "Home"])
    try await server.send(.delete, path)
    let level = try await next(after: behind)
    #expect(try await server.send(.delete, one)["removed"] == 1)
    #expect(try await server.call(.delete, one).status == 404)

    #expect(try await next(after: level)["reset"] == false)
    let anew = try await next(after: behind)
    #expect(anew["reset"] == true && anew["rows"]?.array?.count == 1)
    #expect(try await next(after: anew)["reset"] == false)
    let list = try await server.send(.get, "/v1/beacons")
    #expect(try await lagging.send(.get, "/v1/beacons") == list)
    #expect(try await InMemoryServer(database: server.database).send(.get, "/v1/beacons") == list)
    let database = try await server.send(.get, "/places")
    #expect(database["doc_del_count"] == 0 && database["purge_seq"] == list["update_seq"])

    let everything = try await server.text(of: Backups.tables).joined().joined(separator: "\n")
    for trace in ["\(InMemoryServer.uuid):1:1", "aabbccddeeff00010001"] {
      #expect(!everything.contains(trace))
    }
    #expect(everything.contains("aabbccddeeff00010002"))
  }
}

extension InMemoryServer {
  /// All that sightings leave.
  fileprivate func observed() async throws -> [[String]] {
    let rows = try await send(.get, "/v1/beacons")["rows"]?.array ?? []
    return try await [rows.map(\.description)]
      + text(of: [
        "(select count(*), sum(digest) from sightings) s", Contribution.whole.text,
        "(select beacon, state, pruned_through, life, afresh_at from evidence) e",
        "(select beacon, key_id, map from radio_maps) m", "survey_cells", "survey_trials",
        "(select beacon, key_id, floor, sightings, loudest from heard_floors) f",
      ])
  }
}
