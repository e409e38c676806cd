import BeaconContract
import Foundation
import HTTPServer
import RestMapping
import RestRouting
import Testing

@testable import BeaconRegistry

/// A clinic whose floor 1 has a west and an east ward, each 20 m wide with a gateway in its middle,
/// and whose floor 2 has one gateway above the west ward's.
extension InMemoryServer {
  static func clinic(rules: Rules = Rules()) async throws -> InMemoryServer {
    let server = try await InMemoryServer(rules: rules)
    try await server.send(.put, "/v1/venues/clinic", ["origin": ["latitude": 47, "longitude": 8]])
    try await server.alignClinic(east: 0)
    func ward(_ name: JSONValue, _ west: Double) -> JSONValue {
      let ring = [(west, 0), (west + 20, 0), (west + 20, 20), (west, 20), (west, 0.0)]
      return [
        "properties": ["name": name],
        "geometry": ["type": "Polygon", "coordinates": [.array(ring.map(place))]],
      ]
    }
    try await server.send(
      .put, "/v1/venues/clinic/floors/1/zones", ["features": [ward("West", 0), ward("East", 20)]])
    for (id, x, floor) in [("west", 10.0, 1.0), ("east", 30, 1), ("above", 10, 2)] {
      try await server.send(
        .put, "/v1/gateways/\(id)", ["venue": "clinic", "floor": .of(floor), "x": .of(x), "y": 10])
    }
    return server
  }

  func alignClinic(east: Double) async throws {
    let corners = [(east, 20), (east + 40, 20), (east + 40, 0), (east, 0.0)].map(Self.place)
    try await send(.put, "/v1/venues/clinic/floors/1", ["corners": .array(corners)])
  }

  /// That many metres east and north of the clinic's origin.
  static func place(_ east: Double, _ north: Double) -> JSONValue {
    [.of(8 + east / 111_195.08 / cos(47 * .pi / 180)), .of(47 + north / 111_195.08)]
  }

  /// How many metres east of the clinic's origin a longitude is.
  static func east(_ longitude: JSONValue?) -> Double? {
    longitude?.double.map { (($0 - 8) * 111_195.08 * cos(47 * .pi / 180)).rounded() }
  }

  func east(of minor: Int) async throws -> Double? {
    Self.east(try await row(minor)["geometry"]?["coordinates"]?[0])
  }
}

@Suite struct GatewayTests {
  private func presence(_ items: JSONValue..., to server: InMemoryServer, key: String? = nil)
    async throws -> JSONValue
  {
    try await server.send(
      .post, "/v1/presence", ["presence": .array(items)], key: key ?? InMemoryServer.adminKey)
  }

  @Test func aRecordIsMadeChangedReplacedAndDeletedOnEveryServer() async throws {
    let here = try await InMemoryServer.clinic()
    let there = try await InMemoryServer(database: here.database)
    let path = "/v1/gateways/AC233FC00001"
    let other = "/v1/gateways/ac-23-3f-c0-00-01"
    let record: JSONValue = ["name": "Door", "venue": "clinic", "floor": 1, "x": 5, "y": 0]
    #expect(try await here.call(.patch, path, record).status == 404)
    #expect(try await here.call(.put, path, record).status == 201)
    let read = try await there.send(.get, other)
    #expect(read["id"] == "ac:23:3f:c0:00:01" && read["floor"] == "1" && read["online"] == false)
    #expect(InMemoryServer.east(read["longitude"]) == 5 && read["x"] == 5)
    #expect(try await there.send(.put, path, read) == read)

    let dragged = try await there.send(.patch, other, ["latitude": 47, "longitude": 8])
    #expect(dragged["name"] == "Door" && dragged["x"] == nil && dragged["longitude"] == 8)
    #expect(try await here.send(.put, path, [:]) == ["id": "ac:23:3f:c0:00:01", "online": false])
    try await here.send(.delete, other)
    #expect(try await there.call(.get, path).status == 404)
  }

  @Test func aMistakenRecordIsRefusedWithItsCause() async throws {
    let server = try await InMemoryServer.clinic()
    let mistakes: [(JSONValue, String)] = [
      (["venue": "nowhere"], "no venue"), (["x": 1, "y": 2], "no venue is given"),
      (["lat": 1], "unknown field"), (["latitude": 0, "longitude": 0], "0,0"),
      (["id": "other"], "another gateway"), (["name": "a\0b"], "NUL"),
      (["venue": "clinic", "x": 9, "y": 9, "latitude": 47, "longitude": 8], "disagree"),
    ]
    for (record, cause) in mistakes {
      let (status, reply) = try await server.call(.put, "/v1/gateways/new", record)
      #expect(status == 400 && reply["reason"]?.string?.contains(cause) == true, "\(reply)")
    }
    #expect(try await server.send(.get, "/v1/gateways")["gateways"]?.array?.count == 3)
  }

  @Test func aGatewayIsOfflineAfterItsWillOrASilence() async throws {
    let server = try await InMemoryServer.clinic()
    let key = try await server.makeKey().secret
    func isOnline(_ id: String) async throws -> Bool {
      try await server.send(.get, "/v1/gateways/\(id)")["online"] == true
    }
    let catalogs = try await server.registry.state().catalogsVersion
    let receipt = try await presence(
      ["gateway": "west", "online": false], ["gateway": "west", "online": true],
      ["gateway": "east", "online": true, "observed_at": .time(in: -400)],
      ["gateway": "", "online": true], to: server, key: key)
    #expect(receipt["accepted"] == 3 && receipt["rejected"]?[0]?["index"] == 3)
    #expect(try await [isOnline("west"), isOnline("east")] == [true, false])

    _ = try await presence(["gateway": "west", "online": false], to: server, key: key)
    try await server.report(
      1, [["gateway": "west", "observed_at": .time(in: -5)], ["gateway": "east"]], key: key)
    #expect(try await [isOnline("west"), isOnline("east")] == [false, true])
    #expect(try await server.registry.state().catalogsVersion == catalogs)
    #expect(try await server.call(.put, "/v1/gateways/west", [:], key: key).status == 403)
    let metrics = await server.response(.get, "/metrics")
    guard case .bytes(let text) = metrics.body else { throw CancellationError() }
    #expect(String(decoding: text, as: UTF8.self).contains("\nbeacond_gateways_offline 2\n"))
  }

  @Test func anUnknownGatewayAppearsAndPlacesNothing() async throws {
    let server = try await InMemoryServer.clinic()
    let time = JSONValue.time(in: -1)
    let heard: [JSONObject] = ["C2:00:00:00:00:AA", "c200000000aa", "other"].map {
      ["gateway": $0, "rssi": -50, "observed_at": time, "battery": 80]
    }
    let receipt = try await server.report(1, heard)
    #expect(receipt["accepted"] == 2 && receipt["duplicates"] == 1)
    let row = try await server.row(1)
    #expect(row["geometry"] == .null && row["value"]?["last_seen"] == time)
    let gateway = try await server.send(.get, "/v1/gateways/c200000000aa")
    #expect(gateway == ["id": "c2:00:00:00:00:aa", "last_seen": time, "online": true])

    // Placing it makes no old sighting new.
    try await server.send(.patch, "/v1/gateways/other", ["latitude": 47, "longitude": 8])
    #expect(try await server.report(1, heard)["duplicates"] == 3)
    try await server.report(1, [["gateway": "other", "rssi": -50]])
    #expect(try await server.east(of: 1) == 0)
  }

  /// Released clients fail on a whole page if one sighting in it has no position.
  @Test func everySightingListedHasAPositionAndTheOthersStandApart() async throws {
    let server = try await InMemoryServer.clinic()
    try await server.report(
      1, [["gateway": "new"], ["gateway": "west"], ["latitude": 1, "longitude": 2]])
    let path = InMemoryServer.path(1) + "/sightings"
    let page = try await server.send(.get, path)
    let (listed, unplaced) = (page["sightings"]?.array ?? [], page["unplaced"]?.array ?? [])
    #expect(listed.count == 2)
    #expect(listed.allSatisfy { $0["latitude"]?.double != nil && $0["longitude"]?.double != nil })
    #expect(unplaced.map { $0["gateway"] } == ["new"])
    let all = JSONValue.array(listed + unplaced)
    #expect(try await server.send(.post, "/v1/sightings", ["sightings": all])["duplicates"] == 3)
  }

  @Test func onlySoManyGatewaysAppearByThemselves() async throws {
    let server = try await InMemoryServer.clinic()
    let crowd = (0...Roster.mostUnregistered).map { ["gateway": .string("g\($0)")] as JSONObject }
    #expect(try await server.report(1, crowd)["accepted"]?.int == crowd.count)
    let listed = try await server.send(.get, "/v1/gateways")["gateways"]?.array
    #expect(listed?.count == Roster.mostUnregistered + 3)
    let receipt = try await presence(
      ["gateway": "west", "online": true], ["gateway": "late", "online": true], to: server)
    #expect(receipt["accepted"] == 1 && receipt["rejected"]?[0]?["index"] == 1)
  }

  @Test func gatewaysShowAStillBeaconsFloorAndMakeNoSurvey() async throws {
    let server = try await InMemoryServer.clinic()
    try await server.report(
      1,
      (1...5).map { ["gateway": "east", "rssi": -55, "observed_at": .time(in: Double(-60 * $0))] })
    let value = try await server.row(1)["value"]
    #expect(value?["venue"] == "clinic" && value?["floor"] == "1" && value?["zone"] == "East")
    #expect(try await server.send(.get, "/v1/venues/clinic/survey")["readings"] == 0)
  }

  @Test func gatewaysGoWithTheirFloorAndOriginAndOutliveTheirVenue() async throws {
    let server = try await InMemoryServer.clinic()
    func gateway(_ id: String) async throws -> JSONValue {
      try await server.send(.get, "/v1/gateways/\(id)")
    }
    try await server.alignClinic(east: 100)
    #expect(try await gateway("west")["x"]?.double?.rounded() == 110)
    #expect(try await InMemoryServer.east(gateway("above")["longitude"]) == 10)
    let origin: JSONValue = ["latitude": 47, "longitude": InMemoryServer.place(50, 0)[0] ?? .null]
    try await server.send(.put, "/v1/venues/clinic", ["origin": origin])
    try await server.send(.delete, "/v1/venues/clinic")
    let above = try await gateway("above")
    #expect(InMemoryServer.east(above["longitude"]) == 60)
    #expect(above["venue"] == nil && above["x"] == nil)
  }
}
