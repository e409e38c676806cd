import BeaconContract
import Foundation
import RestMapping
import RestRouting
import TestSupport
import Testing

@testable import BeaconRegistry

@Suite struct TagTests {
  private let path = InMemoryServer.path(1)
  private let start = Date(timeIntervalSince1970: 1_700_000_000)

  private func time(_ second: Int) -> JSONValue {
    .string(ISO8601.string(from: start + Double(second)))
  }

  private func clinicWithATag() async throws -> InMemoryServer {
    let server = try await InMemoryServer.clinic()
    try await server.send(.put, path, ["mobile": true])
    return server
  }

  /// A reading each second from one gateway.
  private func heard(by gateway: String, _ seconds: Range<Int>) -> [JSONObject] {
    seconds.map { ["gateway": .string(gateway), "rssi": -55, "observed_at": time($0)] }
  }

  /// A reading each second from each gateway, with 6 dB of noise.
  private func noisy(
    _ levels: KeyValuePairs<String, Double>, _ seconds: Range<Int>,
    using random: inout SeededGenerator
  ) -> [JSONObject] {
    var readings: [JSONObject] = []
    for second in seconds {
      for (gateway, level) in levels {
        let noise = (0..<12).reduce(-6.0) { sum, _ in sum + .random(in: 0...1, using: &random) }
        readings.append([
          "gateway": .string(gateway), "rssi": .of(level + 6 * noise), "observed_at": time(second),
        ])
      }
    }
    return readings
  }

  private func stays(in server: InMemoryServer, _ query: String = "") async throws -> [JSONValue] {
    try await server.send(.get, path + "/track" + query)["stays"]?.array ?? []
  }

  private func zones(in server: InMemoryServer, _ query: String = "") async throws -> [JSONValue?] {
    try await stays(in: server, query).map { $0["zone"] ?? $0["gateway"] }
  }

  @Test func aTagIsWhereItWasLastHeardWhateverItsOwnerSaid() async throws {
    let server = try await InMemoryServer.clinic()
    try await server.send(
      .put, path, ["mobile": true, "latitude": 50, "longitude": 9, "floor": "9"])
    #expect(try await server.value("floor", of: 1) == "9")
    try await server.report(1, heard(by: "west", 0..<30))
    try await server.report(1, heard(by: "east", 600..<630))
    try await server.report(1, heard(by: "above", 300..<330))
    let value = try await server.row(1)["value"]
    #expect(value?["floor"] == "1" && value?["zone"] == "East" && value?["flags"] == nil)
    #expect(try await server.east(of: 1) == 30)
    #expect(try await server.row(1) == InMemoryServer(database: server.database).row(1))
    #expect(try await server.send(.get, "/v1/count?mobile=true&zone=East")["count"] == 1)
    #expect(try await server.send(.get, "/v1/count?mobile=false")["count"] == 0)

    for (second, longitude) in [(900, 9.0), (960, 9.000_01), (1_020, 9.1)] {
      try await server.report(
        1, [["latitude": 47, "longitude": .of(longitude), "observed_at": time(second)]])
    }
    let row = try await server.row(1)
    #expect(row["geometry"]?["coordinates"] == [9.1, 47] && row["value"]?["floor"] == nil)
    #expect(try await zones(in: server) == ["West", "East", nil, nil])
  }

  @Test(arguments: ["east", "above"])
  func aTagThatRestsOnABorderStaysPutAndOneThatMovesIsSoonThere(other: String) async throws {
    let server = try await clinicWithATag()
    var random = SeededGenerator(seed: 7)
    for minute in stride(from: 0, to: 60, by: 2) {
      let seconds = 60 * minute..<60 * minute + 120
      try await server.report(1, noisy(["west": -80, other: -80], seconds, using: &random))
    }
    #expect(try await (1...4).contains(stays(in: server).count))

    try await server.report(1, noisy(["west": -62, other: -86], 3_600..<3_700, using: &random))
    #expect(try await server.value("zone", of: 1) == "West")
    for second in 3_700..<3_715 {
      try await server.report(
        1, noisy(["west": -86, other: -62], second..<second + 1, using: &random))
    }
    let value = try await server.row(1)["value"]
    #expect(other == "east" ? value?["zone"] == "East" : value?["floor"] == "2")
  }

  @Test func aGatewayWhoseClockIsAheadDoesNotHoldATag() async throws {
    let server = try await clinicWithATag()
    try await server.report(1, [["gateway": "west", "rssi": -95, "observed_at": .time(in: 50)]])
    try await server.report(1, [["gateway": "east", "rssi": -45]])
    #expect(try await server.east(of: 1) == 30)
  }

  @Test func aTagLocatesNoPhoneAndTrainsNoMap() async throws {
    let server = try await clinicWithATag()
    try await server.report(
      1,
      (0..<9).map {
        ["venue": "clinic", "floor": 1, "x": 3, "y": 3, "rssi": -50, "observed_at": time($0)]
      })
    #expect(try await server.value("zone", of: 1) == "West")
    let entry: JSONValue = [
      "id1": .string(InMemoryServer.uuid), "id2": 1, "id3": 1, "signalStrength": -50,
    ]
    let scan: JSONValue = ["bluetoothBeacons": [entry]]
    #expect(try await server.call(.post, "/v1/geolocate", scan).status == 404)
    #expect(try await server.send(.get, "/v1/venues/clinic/survey")["readings"] == 0)
    try await server.send(.patch, path, ["mobile": false])
    #expect(try await server.call(.post, "/v1/geolocate", scan).status == 200)
  }

  @Test func markingABeaconFollowsItAndUnmarkingLeavesItWhereItIs() async throws {
    let server = try await InMemoryServer.clinic()
    try await server.report(1, heard(by: "west", 0..<300) + heard(by: "east", 600..<620))
    let marked = try await server.send(.patch, path, ["mobile": true])
    #expect(marked["value"]?["zone"] == "East" && marked["value"]?["mobile"] == true)
    #expect(try await zones(in: server) == ["West", "East"])

    try await server.send(.patch, path, ["mobile": .null])
    try await server.report(1, heard(by: "east", 700..<710))
    #expect(try await server.east(of: 1) == 30)
    #expect(try await server.value("flags", of: 1) == nil)
    #expect(try await stays(in: server).last?["end"] == time(619))
    #expect(try await server.send(.delete, path + "/track") == ["stays": 2, "sightings": 320])
    #expect(try await server.east(of: 1) == 30)
  }

  @Test func aStillBeaconThatKeepsWanderingIsPointedOut() async throws {
    let server = try await InMemoryServer.clinic()
    var random = SeededGenerator(seed: 3)
    for turn in 0..<4 {
      #expect(try await server.value("flags", of: 1) == nil)
      let seconds = 3_600 * turn..<3_600 * turn + 100
      try await server.report(1, heard(by: turn % 2 == 0 ? "west" : "east", seconds))
    }
    #expect(try await server.value("flags", of: 1) == ["wandering"])
    try await server.report(1, heard(by: "east", 900_000..<900_001))
    #expect(try await server.value("flags", of: 1) == nil)

    // A day between two gateways, as a listener passes it on.
    let day = (0..<1_440).flatMap {
      noisy(["west": -74, "east": -74], 60 * $0..<60 * $0 + 1, using: &random)
    }
    try await server.report(2, day)
    #expect(try await server.value("flags", of: 2) == nil)
  }

  @Test func aTrackIsForAdminsIsPagedAndOutlivesItsSightings() async throws {
    let server = try await clinicWithATag()
    try await server.report(
      1, heard(by: "west", 0..<60) + heard(by: "east", 600..<660) + heard(by: "above", 900..<960))
    #expect(try await server.registry.pruneSightings(before: Date()) == 180)
    let first = try #require(await stays(in: server).first)
    #expect(first["start"] == time(0) && first["end"] == time(59) && first["floor"] == "1")
    let middle = time(630).string ?? ""
    #expect(try await zones(in: server, "?from=\(middle)") == ["East", "above"])
    #expect(try await zones(in: server, "?to=\(middle)") == ["West", "East"])
    let next = try await server.send(.get, path + "/track?limit=2")["next"]?.string ?? ""
    #expect(try await server.send(.get, next)["stays"]?.array?.count == 1)
    let key = try await server.makeKey().secret
    for method in [HTTPMethod.get, .delete] {
      #expect(try await server.call(method, path + "/track", key: key).status == 403)
    }
  }

  @Test func aTrackIsPrunedAndErasedWithItsSightings() async throws {
    let server = try await clinicWithATag()
    try await server.report(1, heard(by: "west", 0..<60) + heard(by: "east", 600..<660))
    #expect(try await server.registry.pruneTracks(before: start + 630) == 1)
    #expect(try await stays(in: server).map { $0["start"] } == [time(630)])
    #expect(try await server.east(of: 1) == 30)
    #expect(try await server.send(.delete, path + "/track") == ["stays": 1, "sightings": 30])
    let row = try await server.row(1)
    #expect(row["geometry"] == .null && row["value"]?["zone"] == nil)
    #expect(try await server.report(1, heard(by: "east", 600..<660))["accepted"] == 0)

    try await server.report(1, heard(by: "west", 700..<705))
    try await server.send(.delete, path)
    try await server.send(.put, path, ["mobile": true])
    #expect(try await stays(in: server).isEmpty)
    try await server.report(1, heard(by: "east", 0..<1))
    #expect(try await zones(in: server) == ["East"])
  }

  @Test(arguments: [false, true])
  func erasingAKeyErasesItsStaysAlone(isPruned: Bool) async throws {
    let server = try await clinicWithATag()
    let key = try await server.makeKey()
    try await server.report(1, heard(by: "above", 0..<30), key: key.secret)
    try await server.report(1, heard(by: "west", 300..<330))
    try await server.report(1, heard(by: "east", 600..<630), key: key.secret)
    if isPruned { _ = try await server.registry.pruneSightings(before: Date()) }
    try await server.send(.delete, "/v1/keys/\(key.id)?erase=true")
    #expect(try await zones(in: server) == ["West"])
    #expect(try await server.east(of: 1) == 10)
    #expect(try await server.value("zone", of: 1) == "West")
  }

  @Test func aTagAndItsTrackGoWithTheirFloor() async throws {
    let server = try await clinicWithATag()
    try await server.report(1, heard(by: "west", 0..<30) + heard(by: "east", 600..<630))
    try await server.alignClinic(east: 100)
    try await server.report(1, heard(by: "west", 300..<301))
    #expect(try await server.east(of: 1) == 130)
    #expect(try await server.value("zone", of: 1) == "East")
    #expect(
      try await stays(in: server).map { InMemoryServer.east($0["position"]?[0]) } == [110, 130])

    try await server.send(.put, "/v1/venues/clinic/floors/1/zones", ["features": []])
    #expect(try await server.value("zone", of: 1) == nil)
    try await server.send(.delete, "/v1/venues/clinic")
    #expect(try await server.value("venue", of: 1) == nil)
    #expect(try await stays(in: server).allSatisfy { $0["venue"] == nil })
  }
}
