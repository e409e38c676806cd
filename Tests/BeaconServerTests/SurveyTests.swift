import BeaconContract
import Foundation
import Positioning
import Postgres
import RestMapping
import RestRouting
import TestSupport
import Testing

@testable import BeaconRegistry

/// A corridor of 40 m on two floors, with a beacon every 10 m. Minors from 10 are upstairs.
@Suite struct SurveyTests {
  private let venue = "/v1/venues/hall"
  private let minors = [0, 1, 2, 3, 4, 10, 11, 12, 13, 14]

  private func place(_ east: Double, _ north: Double = 0) -> JSONValue {
    [.of(8 + east / 111_195.08 / cos(47 * .pi / 180)), .of(47 + north / 111_195.08)]
  }

  private func corners(north: Double) -> JSONValue {
    [place(0, north + 10), place(40, north + 10), place(40, north - 10), place(0, north - 10)]
  }

  private func hall() async throws -> InMemoryServer {
    let server = try await InMemoryServer()
    try await server.send(.put, venue, ["origin": ["latitude": 47, "longitude": 8]])
    for floor in 0...1 {
      try await server.send(.put, venue + "/floors/\(floor)", ["corners": corners(north: 0)])
    }
    return server
  }

  private func rssi(of minor: Int, at x: Double, floor: Int) -> Double {
    let loss = 14 * log10(pow(x - Double(minor % 10) * 10, 2) + 1)
    return (-55 - loss - (minor / 10 == floor ? 0 : 24)).rounded()
  }

  private func mac(_ number: Int) -> JSONValue {
    .string(MACAddress(bits: UInt64(number + 1)).description)
  }

  /// Three passes on each floor, a minute apart. Shared beacons differ only in their addresses.
  private func survey(floors: [Int] = [0, 1], isShared: Bool = false) -> [JSONValue] {
    floors.flatMap { floor in
      (0..<123).flatMap { step in
        let x = Double(step % 41) + 0.5
        let time = Date(timeIntervalSince1970: 1.7e9 + Double(floor * 600 + step / 41 * 60) + x)
        return minors.filter { rssi(of: $0, at: x, floor: floor) > -96 }.map { minor -> JSONValue in
          [
            "uuid": .string(InMemoryServer.uuid), "major": 1,
            "minor": .of(isShared ? 0 : Double(minor)),
            "mac": mac(minor), "venue": "hall", "floor": .string("\(floor)"), "x": .of(x), "y": 0.5,
            "accuracy": 1, "rssi": .of(rssi(of: minor, at: x, floor: floor)),
            "observed_at": .string(ISO8601.string(from: time)),
          ]
        }
      }
    }
  }

  private func send(
    _ sightings: [JSONValue], to server: InMemoryServer, key: String = InMemoryServer.adminKey
  ) async throws {
    let receipt = try await server.send(
      .post, "/v1/sightings", ["sightings": .array(sightings)], key: key)
    #expect(receipt["rejected"]?.array?.isEmpty == true)
  }

  /// The answer after walking east for 10 s, or nil if there is none.
  private func locate(_ x: Double, floor: Int, in server: InMemoryServer, isShared: Bool = false)
    async throws -> JSONValue?
  {
    let heard = (0..<10).flatMap { age in
      minors.filter { rssi(of: $0, at: x - Double(age), floor: floor) > -96 }.map {
        minor -> JSONValue in
        [
          "id1": .string(InMemoryServer.uuid), "id2": "1",
          "id3": .string(isShared ? "0" : "\(minor)"),
          "macAddress": isShared ? mac(minor) : .null, "age": .of(Double(age) * 1000 + 1),
          "signalStrength": .of(rssi(of: minor, at: x - Double(age), floor: floor)),
        ]
      }
    }
    let reply = try await server.call(.post, "/v1/geolocate", ["bluetoothBeacons": .array(heard)])
    return reply.status == 404 ? nil : reply.json
  }

  private func meters(from answer: JSONValue?, to place: JSONValue) throws -> Double {
    let found = try Mapper().decode(Location.self, from: Data((answer ?? .null).description.utf8))
    let expected = try Mapper().decode(Coordinate.self, from: Data(place.description.utf8))
    return found.coordinate.meters(to: expected)
  }

  private func count(_ table: String, in server: InMemoryServer) async throws -> Int {
    try await server.registry.pool.withConnection {
      try $0.query("select count(*) from \(unsafe: table)")[0].get(0)
    }
  }

  @Test(arguments: [false, true])
  func aSurveyGivesAPositionAFloorAndAZone(isShared: Bool) async throws {
    let server = try await hall()
    let ring: JSONValue = [place(20, -5), place(40, -5), place(40, 5), place(20, 5), place(20, -5)]
    let zone: JSONValue = [
      "properties": ["name": "East"], "geometry": ["type": "Polygon", "coordinates": [ring]],
    ]
    try await server.send(.put, venue + "/floors/1/zones", ["features": [zone]])
    try await send(survey(isShared: isShared), to: server)
    for floor in 0...1 {
      let answer = try await locate(26, floor: floor, in: server, isShared: isShared)
      #expect(try meters(from: answer, to: place(26)) < 3)
      #expect(answer?["venue"] == "hall" && answer?["floor"] == .string("\(floor)"))
      #expect(answer?["zone"] == (floor == 1 ? "East" : nil))
    }
    let report = try await server.send(.get, venue + "/survey")
    #expect(report["readings"]?.int == survey().count && report["devices"] == 10)
    #expect(report["floors"]?.array?.map { $0["cells"] } == [21, 21])
    #expect(try #require(report["accuracy"]?["median_error"]?.double) < 3)
    let cells = try await server.send(.get, venue + "/floors/1/coverage")["cells"]?.array
    #expect(cells?.count == 21 && cells?[10]["thin"] == false)
  }

  @Test func orderRepeatsAndKeysChangeNoAnswerOnAnyServer() async throws {
    let (plain, first) = try await (hall(), hall())
    let second = try await InMemoryServer(database: first.database)
    try await send(survey(), to: plain)
    var random = SeededGenerator(seed: 1)
    let shuffled = (survey() + survey().prefix(300)).shuffled(using: &random)
    let keys = [InMemoryServer.adminKey, try await first.makeKey().secret]
    for (turn, start) in stride(from: 0, to: shuffled.count, by: 400).enumerated() {
      let batch = Array(shuffled[start...].prefix(400))
      try await send(batch, to: [first, second][turn % 2], key: keys[turn / 2 % 2])
      _ = try await locate(15, floor: 0, in: second)
    }
    let expected = try #require(await locate(15, floor: 0, in: plain))
    let report = try await plain.send(.get, venue + "/survey")
    for server in [first, second] {
      #expect(try await locate(15, floor: 0, in: server) == expected)
      #expect(try await server.send(.get, venue + "/survey") == report)
    }
  }

  @Test func aDownloadedModelGivesTheServersAnswer() async throws {
    let server = try await hall()
    #expect(try await server.call(.get, venue + "/model").status == 404)
    try await send(survey(), to: server)
    let snapshot = try await server.registry.snapshot()
    let model = try await VenueModel(bytes: server.registry.modelBytes(of: "hall", in: snapshot))
    let heard = try [(1, -60), (2, -80)].map {
      HeardBeacon(id: try BeaconID(uuid: InMemoryServer.uuid, major: 1, minor: $0), rssi: $1)
    }
    let fix = PhoneTracker.locate(heard.phoneReadings { snapshot.beacon($0)?.row }, models: [model])
    let offline = try Location(#require(fix)) { _, _ in nil }
    #expect(try await server.registry.locate(heard, in: snapshot) == offline)
  }

  @Test func withoutASurveyTheBeaconsVoteForTheFloor() async throws {
    let server = try await hall()
    for minor in minors {
      try await server.send(
        .put, InMemoryServer.path(minor),
        [
          "venue": "hall", "floor": .string("\(minor / 10)"), "x": .of(Double(minor % 10) * 10),
          "y": 0,
        ])
    }
    let answer = try await locate(31, floor: 1, in: server)
    #expect(try meters(from: answer, to: place(31)) < 3)
    #expect(answer?["venue"] == "hall" && answer?["floor"] == "1")

    // A survey downstairs hears the beacons upstairs faintly, and must not claim the phone.
    try await send(survey(floors: [0]), to: server)
    #expect(try await locate(31, floor: 1, in: server)?["floor"] == "1")
  }

  @Test func aBeaconTakesTheFloorWhereItIsLoud() async throws {
    let server = try await hall()
    try await send(survey(floors: [0]), to: server)
    #expect(try await server.value("floor", of: 2) == "0")
    #expect(try await server.value("floor", of: 12) == nil)
    #expect(try await server.value("venue", of: 12) == "hall")
    try await send(survey(floors: [1]), to: server)
    #expect(try await server.value("floor", of: 12) == "1")
  }

  @Test func erasingAKeyAfterPruningLeavesExactlyTheOthersSurvey() async throws {
    let (server, alone) = try await (hall(), hall())
    let key = try await server.makeKey()
    try await send(survey(floors: [0]), to: alone)
    try await send(survey(floors: [0]), to: server)
    try await send(survey(floors: [1]), to: server, key: key.secret)
    let before = try await locate(26, floor: 1, in: server)
    #expect(try await server.registry.pruneSightings(before: Date()) == survey().count)
    #expect(try await locate(26, floor: 1, in: server) == before)

    try await server.send(.delete, "/v1/keys/\(key.id)?erase=true")
    #expect(try await server.send(.get, venue + "/survey") == alone.send(.get, venue + "/survey"))
    #expect(try await locate(26, floor: 0, in: server) == locate(26, floor: 0, in: alone))
    #expect(try await server.value("floor", of: 12) == nil)
    for table in ["radio_maps", "survey_cells", "survey_trials", "heard_floors"] {
      #expect(try await count("\(table) where key_id = \(key.id)", in: server) == 0)
    }
  }

  @Test(arguments: ["beacons", "radio maps", "floors", "survey", "venue"])
  func deletingLeavesNothingOfASurvey(_ what: String) async throws {
    let server = try await hall()
    try await send(survey(), to: server)
    let paths =
      switch what {
      case "beacons": minors.map(InMemoryServer.path)
      case "radio maps": minors.map { InMemoryServer.path($0) + "/radio-map" }
      case "floors": [venue + "/floors/0", venue + "/floors/1"]
      default: [venue + (what == "survey" ? "/survey" : "")]
      }
    for (index, path) in paths.enumerated() {
      if index == 1 {
        let readings = try await server.send(.get, venue + "/survey")
        #expect(readings["devices"] == 9 || readings["floors"]?.array?.count == 1)
      }
      try await server.send(.delete, path)
    }
    for table in ["surveys", "survey_floors", "radio_maps", "survey_cells", "survey_trials"] {
      #expect(try await count(table, in: server) == 0)
    }
    #expect(try await server.call(.get, venue + "/model").status == 404)
  }

  @Test func realigningCarriesTheSurveyEvenAfterPruning() async throws {
    let server = try await hall()
    try await send(survey(), to: server)
    _ = try await server.registry.pruneSightings(before: Date())
    try await server.send(.put, venue + "/floors/1", ["corners": corners(north: 300)])
    #expect(try await meters(from: locate(26, floor: 1, in: server), to: place(26, 300)) < 3)
    #expect(try await meters(from: locate(26, floor: 0, in: server), to: place(26)) < 3)
    let upstairs = try await server.row(12)["geometry"]?["coordinates"]?[1]?.double
    #expect(abs(try #require(upstairs) - (47 + 300 / 111_195.08)) < 2e-5)
    try await server.send(
      .put, venue, ["origin": ["latitude": 47, "longitude": 8, "rotation": 90]])
    #expect(try await meters(from: locate(26, floor: 0, in: server), to: place(0, -26)) < 3)
  }

  @Test func aRotatingAddressAndALongWalkTakeBoundedRoom() async throws {
    let server = try await hall()
    func sightings(_ numbers: Range<Int>, addresses: Int) -> [JSONObject] {
      numbers.map {
        let time = Date(timeIntervalSince1970: 1.7e9 + Double($0) / 4)
        return [
          "mac": mac($0 % addresses), "venue": "hall", "floor": "0", "x": .of(Double($0 % 190)),
          "y": .of(Double($0 / 190)), "rssi": -70,
          "observed_at": .string(ISO8601.string(from: time)),
        ]
      }
    }
    for start in [0, 600, 1200] {
      try await server.report(1, sightings(start..<start + 600, addresses: 1800))
    }
    #expect(try await count("radio_maps", in: server) == Survey.mostAddresses + 1)
    let kept = try await server.registry.pool.withConnection {
      try SurveyTables.survey(of: "hall", on: $0)
    }
    #expect(
      RadioMap(merging: kept.maps.values) == RadioMap(kept.trials) && kept.trials.count == 1800)

    try await server.report(2, sightings(0..<Survey.mostTrials, addresses: 1))
    let trials = try await count("survey_trials", in: server)
    #expect((Survey.mostTrials - 480...Survey.mostTrials).contains(trials))
    #expect(try await count("radio_maps where pg_column_size(radio_maps) > 1000", in: server) == 0)
  }

  @Test func aVagueFixTrainsNothing() async throws {
    let server = try await hall()
    try await server.report(
      1, [["venue": "hall", "floor": "0", "x": 1, "y": 1, "rssi": -70, "accuracy": 30]])
    #expect(
      try await server.send(.get, venue + "/survey") == ["readings": 0, "devices": 0, "floors": []])
    #expect(try await server.call(.get, venue + "/floors/9/coverage").status == 404)
  }
}
