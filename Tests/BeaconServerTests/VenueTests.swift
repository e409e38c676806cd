import BeaconContract
import Foundation
import RestMapping
import RestRouting
import Testing

@Suite struct VenueTests {
  private let venue = "/v1/venues/hall", floor = "/v1/venues/hall/floors/1"
  private let origin: JSONValue = ["latitude": 47, "longitude": 8]
  private let plan = Array(
    #"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1000 500"/>"#.utf8)

  /// That many metres east and north of 47 N, 8 E.
  private func place(_ east: Double, _ north: Double) -> JSONValue {
    [.of(8 + east / 111_195.08 / cos(47 * .pi / 180)), .of(47 + north / 111_195.08)]
  }

  private func zone(_ name: JSONValue, _ ring: [(Double, Double)]) -> JSONValue {
    [
      "properties": ["name": name],
      "geometry": ["type": "Polygon", "coordinates": [.array(ring.map(place))]],
    ]
  }

  private func square(_ name: JSONValue, _ low: Double, _ high: Double) -> JSONValue {
    zone(name, [(low, low), (high, low), (high, high), (low, high), (low, low)])
  }

  private func hall() async throws -> InMemoryServer {
    let server = try await InMemoryServer()
    try await server.send(.put, venue, ["name": "The hall", "origin": origin])
    let corners: JSONValue = [place(0, 50), place(100, 50), place(100, 0), place(0, 0)]
    try await server.send(.put, floor, ["ordinal": 1, "corners": corners])
    return server
  }

  private func expect(
    _ found: JSONValue?, near expected: JSONValue, sourceLocation: SourceLocation = #_sourceLocation
  ) throws {
    let points = try [found ?? .null, expected].map {
      try Mapper().decode(Coordinate.self, from: Data($0.description.utf8))
    }
    #expect(points[0].meters(to: points[1]) < 0.05, sourceLocation: sourceLocation)
  }

  private func position(_ minor: Int, in server: InMemoryServer) async throws -> JSONValue? {
    try await server.row(minor)["geometry"]?["coordinates"]
  }

  @Test func aVenueReachesEveryServerWithItsFloorsInOrder() async throws {
    let here = try await hall()
    let there = try await InMemoryServer(database: here.database)
    try await there.send(.get, "/v1/venues")
    #expect(try await here.call(.put, venue + "/floors/B%2F1", ["ordinal": -1]).status == 201)
    #expect(try await here.call(.put, venue, ["name": "Renamed"]).status == 200)
    let read = try await there.send(.get, venue)
    #expect(read["name"] == "Renamed" && read["origin"]?["latitude"] == 47)
    #expect(read["floors"]?.array?.map { $0["floor"] } == ["B/1", "1"])
  }

  @Test func metresRunAlongTheTurnedAxesAndFollowTheOrigin() async throws {
    let server = try await hall()
    try await server.send(.put, InMemoryServer.path(1), ["venue": "hall", "x": 10, "y": 20])
    try await server.send(
      .put, InMemoryServer.path(2), ["venue": "hall", "latitude": 47, "longitude": 8])
    try await server.report(3, [["venue": "hall", "floor": 1, "x": 10, "y": 20]])
    for minor in [1, 3] { try await expect(position(minor, in: server), near: place(10, 20)) }

    try await server.send(
      .put, venue, ["origin": ["latitude": 47, "longitude": 8, "rotation": 90]])
    for minor in [1, 3] { try await expect(position(minor, in: server), near: place(20, -10)) }
    #expect(try await position(2, in: server) == [8, 47])
    try await server.send(.patch, InMemoryServer.path(1), ["x": 0, "y": 5])
    try await expect(position(1, in: server), near: place(5, 0))
  }

  @Test func theZoneIsTheSmallestOnItsFloorAndFeedsHearOfANewOne() async throws {
    let server = try await hall()
    for (minor, floor, x) in [(1, "1", 5.0), (2, "1", 30), (3, "2", 5)] {
      try await server.send(
        .put, InMemoryServer.path(minor),
        ["venue": "hall", "floor": .string(floor), "x": .of(x), "y": 5])
    }
    let zones: JSONValue = [square("Wing", 0, 40), square("<b>Shop", 0, 10)]
    try await server.send(.put, floor + "/zones", ["features": zones, "crs": ["type": "link"]])
    #expect(try await server.value("zone", of: 1) == "<b>Shop")
    #expect(try await server.value("zone", of: 3) == nil)
    #expect(try await server.send(.get, "/v1/count?venue=hall&zone=Wing")["count"] == 1)
    #expect(try await server.send(.get, "/v1/changes?since=3")["rows"]?.array?.count == 2)

    try await server.send(.patch, InMemoryServer.path(1), ["x": 20, "y": 20])
    #expect(try await server.value("zone", of: 1) == "Wing")
    try await server.send(.delete, floor)
    #expect(try await server.value("zone", of: 1) == nil)
    try await server.send(.delete, venue)
    #expect(try await server.value("venue", of: 1) == nil)
    try await expect(position(1, in: server), near: place(20, 20))
  }

  @Test func aPlanStartsFromAScaleAndAligningItCarriesAllAlong() async throws {
    let server = try await InMemoryServer()
    try await server.send(.put, venue, ["origin": origin])
    try await server.send(.put, floor, [:])
    #expect(
      try await server.call(.put, floor + "/plan", bytes: plan).json["plan"]?["width"] == 1000)
    let scaled = try await server.send(.put, floor, ["meters_per_pixel": 0.1])
    #expect(scaled["provisional"] == true)
    try expect(scaled["corners"]?[1], near: place(100, 50))

    try await server.send(.put, floor + "/zones", ["features": [square("Shop", 0, 10)]])
    try await server.send(
      .put, InMemoryServer.path(1), ["venue": "hall", "floor": "1", "x": 5, "y": 2])
    try await server.send(
      .put, InMemoryServer.path(2), ["venue": "hall", "floor": "2", "x": 5, "y": 2])
    let sighting: JSONObject = [
      "venue": "hall", "floor": "1", "x": 5, "y": 2, "observed_at": .time(in: 0),
    ]
    try await server.report(3, [sighting])

    // Twice the size, with its bottom edge running north from 300 m east.
    let anchors: JSONValue = [
      ["pixel": [0, 500], "position": place(300, 0)],
      ["pixel": [1000, 500], "position": place(300, 200)],
    ]
    #expect(try await server.send(.put, floor, ["anchors": anchors])["provisional"] == nil)
    for minor in [1, 3] { try await expect(position(minor, in: server), near: place(296, 10)) }
    try await expect(position(2, in: server), near: place(5, 2))
    #expect(try await server.value("zone", of: 1) == "Shop")
    let zones = try await server.send(.get, floor + "/zones")
    try expect(zones["features"]?[0]?["geometry"]?["coordinates"]?[0]?[1], near: place(300, 20))
    #expect(try await server.report(3, [sighting])["duplicates"] == 1)
  }

  @Test func aZoneThatReachesFarOffThePlanMovesWhole() async throws {
    let server = try await hall()
    let ring = [(20.0, 10.0), (400, 10), (400, 40), (20, 40), (20, 10)]
    try await server.send(.put, floor + "/zones", ["features": [zone("Pier", ring)]])
    try await server.send(
      .put, floor, ["corners": [place(100, 0), place(0, 0), place(0, 50), place(100, 50)]])
    let moved = try await server.send(.get, floor + "/zones")["features"]?[0]?["geometry"]
    try expect(moved?["coordinates"]?[0]?[1], near: place(-300, 40))
    let reply = try await server.send(
      .put, InMemoryServer.path(1), ["venue": "hall", "floor": "1", "x": -100, "y": 20])
    #expect(reply["value"]?["zone"] == "Pier")
  }

  @Test func fieldsThatWereADocumentsOwnStayItsOwn() async throws {
    let server = try await InMemoryServer()
    let document = "/places/\(InMemoryServer.uuid):1:"
    try await server.send(
      .put, document + "1", ["venue": "Louvre", "x": 12, "y": 34, "loc": [2, 48]])
    try await server.send(
      .patch, InMemoryServer.path(1), ["venue": "Louvre", "latitude": 49, "longitude": 2])
    #expect(try await server.send(.get, document + "1")["x"] == 12)

    try await server.send(.put, document + "2", ["venue": "a\0b", "loc": [2, 48]])
    let odd: [JSONObject] = [
      ["x": 1, "y": 2], ["voltage": 2950], ["floor": ["level": 1]], ["venue": 7],
    ]
    let sightings = odd.enumerated().map { index, fields in
      JSONObject(
        fields.map { ($0.key, $0.value) } + [
          ("latitude", .of(Double(index + 1))), ("longitude", 2),
        ])
    }
    #expect(try await server.report(2, sightings)["accepted"] == 4)
  }

  @Test func whatIsWrongIsNamedAndChangesNothing() async throws {
    let server = try await hall()
    try await server.send(.put, "/v1/venues/bare", [:])
    func corners(_ points: (Double, Double)...) -> JSONValue {
      ["corners": .array(points.map(place))]
    }
    func zones(_ zone: JSONValue) -> JSONValue { ["features": [zone]] }
    let beacon = InMemoryServer.path(1)
    let cases: [(String, JSONValue, String)] = [
      (floor, corners((0, 50), (100, 0), (100, 50), (0, 0)), "cross"),
      (floor, corners((0, 50), (0, 0), (100, 0), (100, 50)), "mirror"),
      (floor, corners((0, 50), (100, 50), (100, 0)), "3 points"),
      (floor, corners((0, 0), (0, 0), (0, 0), (0, 0)), "apart"),
      (floor, ["meters_per_pixel": 1], "upload the plan first"),
      (floor, ["corner": []], "unknown field"), (venue + "/floors/Roof", [:], "ordinal"),
      ("/v1/venues/none/floors/1", [:], "no venue"),
      (floor + "/zones", zones(zone("A", [(0, 0), (9, 0), (9, 9), (0, 9)])), "not closed"),
      (
        floor + "/zones", zones(zone("A", [(0, 0), (9, 9), (9, 0), (0, 7), (0, 0)])),
        "crosses itself"
      ),
      (floor + "/zones", zones(zone("A", [(0, 0), (9, 0), (0, 0)])), "fewer than 4"),
      (floor + "/zones", zones(zone("A", [(0, 0), (4, 0), (9, 0), (0, 0)])), "encloses nothing"),
      (floor + "/zones", zones(square(.null, 0, 9)), "properties.name"),
      (
        floor + "/zones", zones(["properties": ["name": "A"], "geometry": ["type": "Point"]]),
        "Polygon"
      ),
      (floor + "/plan", ["not": "a picture"], "not a PNG"),
      (beacon, ["venue": "none"], "no venue"), (beacon, ["x": 1, "y": 2], "no venue is given"),
      (beacon, ["venue": "bare", "x": 1, "y": 2], "origin"),
      (beacon, ["venue": "hall", "x": 1], "together"),
      (beacon, ["venue": "hall", "x": 1e9, "y": 0], "from the origin"),
      (beacon, ["venue": "hall", "x": 1, "y": 2, "latitude": 1, "longitude": 2], "not both"),
    ]
    let before = try await server.send(.get, "/v1/venues")
    for (target, body, cause) in cases {
      let (status, reply) = try await server.call(.put, target, body)
      #expect(
        (400..<500).contains(status) && reply["reason"]?.string?.contains(cause) == true,
        "\(cause): \(reply)")
    }
    let receipt = try await server.report(
      1, [["venue": "bare", "x": 1, "y": 2], ["venue": "none", "latitude": 1, "longitude": 2]])
    #expect(receipt["rejected"]?.array?.count == 2)
    #expect(try await server.send(.get, "/v1/venues") == before)
    #expect(try await server.send(.get, "/v1/count")["count"] == 0)
  }

  @Test func pixelsAndPlacesAreEachOthersInverseOnASkewedPlan() throws {
    var floor = Venue.Floor(name: "1", ordinal: 1)
    floor.plan = Venue.Plan(type: "image/png", width: 800, height: 600, tag: "")
    let corners = try [
      (179.9995, 60.001), (-179.999, 60.0012), (-179.9988, 60.0), (179.9996, 60.0002),
    ]
    .map { try Coordinate(longitude: $0, latitude: $1) }
    floor.corners = corners
    for (corner, (x, y)) in zip(corners, [(0.0, 0.0), (800, 0), (800, 600), (0, 600)]) {
      #expect(try floor.coordinate(ofPixel: PlanPoint(x: x, y: y)).meters(to: corner) < 0.01)
    }
    let pixel = PlanPoint(x: 123, y: 456)
    #expect(try (floor.pixel(of: floor.coordinate(ofPixel: pixel)) - pixel).length < 0.05)
  }
}
