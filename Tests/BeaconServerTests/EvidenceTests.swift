import BeaconContract
import Foundation
import RestMapping
import RestRouting
import Testing

@testable import BeaconRegistry

/// What sightings may and may not do to a row.
@Suite struct EvidenceTests {
  private func heard(secondsAgo: Double, latitude: Double = 47, _ more: JSONObject = [:])
    -> JSONObject
  {
    var sighting = more
    (sighting["latitude"], sighting["longitude"]) = (.of(latitude), 8)
    (sighting["observed_at"], sighting["rssi"]) = (.time(in: -secondsAgo), -60)
    return sighting
  }

  @Test func aVoltageAtTheLimitIsALowBattery() async throws {
    let server = try await InMemoryServer()
    for (minor, volts) in [(1, 3.05), (2, 2.5), (3, 2.7)] {
      try await server.report(
        minor,
        [heard(secondsAgo: 5, ["voltage": .of(volts)]), heard(secondsAgo: 9, ["voltage": 1])])
      #expect(try await server.value("voltage", of: minor) == .of(volts))
      #expect(try await server.value("battery", of: minor) == nil)
    }
    let low = "/v1/count?flag=low_battery"
    #expect(try await server.send(.get, low)["count"] == 1)

    var rules = Rules()
    rules.lowVoltage = 2.8
    try await InMemoryServer(database: server.database, rules: rules).registry.applyRules()
    #expect(try await server.send(.get, low)["count"] == 2)
    let listed = try await server.send(.get, InMemoryServer.path(1) + "/sightings")
    #expect(listed["sightings"]?[0]?["voltage"] == 3.05)
  }

  @Test func aClockThatRunsAheadCountsForNoMoreThanNow() async throws {
    let server = try await InMemoryServer()
    let fresh = (0..<60).map { heard(secondsAgo: Double($0), ["battery": 90]) }
    try await server.report(1, (0..<1_000).map { heard(secondsAgo: 4_000 + 60 * Double($0)) })
    let wild = (0..<3).map {
      heard(secondsAgo: -23 * 3_600 + Double($0), latitude: -33, ["battery": 1])
    }
    try await server.report(1, wild)
    try await server.report(1, fresh)

    let row = try await server.row(1)
    #expect(row["geometry"]?["coordinates"] == [8, 47])
    #expect(row["value"]?["battery"] == 90 && row["value"]?["flags"] == nil)
    let lastSeen = try #require(row["value"]?["last_seen"]?.string.flatMap(ISO8601.date(from:)))
    #expect(lastSeen <= Date())
    #expect(try await server.report(1, wild)["duplicates"] == 3)
  }

  @Test func oneSightingDoesNotMisplaceASurveyedBeacon() async throws {
    let server = try await InMemoryServer()
    try await server.send(.put, InMemoryServer.path(1), ["latitude": 47, "longitude": 8])
    try await server.report(1, [heard(secondsAgo: 0, latitude: 47.001)])
    #expect(try await server.value("flags", of: 1) == nil)
    let scan: JSONValue = [["id1": .string(InMemoryServer.uuid), "id2": "1", "id3": "1"]]
    #expect(try await server.call(.post, "/v1/geolocate", ["bluetoothBeacons": scan]).status == 200)

    try await server.report(
      1, (1...10).map { heard(secondsAgo: 900 * Double($0), latitude: 47.001) })
    #expect(try await server.value("flags", of: 1) == ["misplaced"])
  }

  @Test(arguments: [JSONObject(), ["name": "Theirs", "battery": 5, "voltage": 2.1]])
  func erasingOneKeyKeepsWhatAPrunedKeySaid(erasedSaid: JSONObject) async throws {
    let server = try await InMemoryServer()
    let (kept, erased) = try await (server.makeKey(), server.makeKey())
    try await server.report(
      1, [heard(secondsAgo: 9_000, ["name": "Door", "battery": 80, "voltage": 3])], key: kept.secret
    )
    #expect(try await server.registry.pruneSightings(before: Date() - 3_600) == 1)
    try await server.report(1, [heard(secondsAgo: 0, erasedSaid)], key: erased.secret)
    try await server.send(.delete, "/v1/keys/\(erased.id)?erase=true")
    let value = try await server.row(1)["value"]
    #expect(value?["name"] == "Door" && value?["battery"] == 80 && value?["voltage"] == 3)

    try await server.report(1, [heard(secondsAgo: 0)])
    try await server.send(.delete, "/v1/keys/\(kept.id)?erase=true")
    #expect(try await server.value("battery", of: 1) == nil)
    #expect(try await server.value("name", of: 1) != "Door")
  }

  @Test func soItDoesWhenAnEarlierVersionPrunedIt() async throws {
    let server = try await InMemoryServer()
    let erased = try await server.makeKey()
    try await server.report(1, [heard(secondsAgo: 9_000, ["name": "Door", "battery": 80])])
    _ = try await server.registry.pruneSightings(before: Date() - 3_600)
    try await server.execute("update contributions set name = null, battery = null")
    try await server.report(1, [heard(secondsAgo: 0)], key: erased.secret)
    try await server.send(.delete, "/v1/keys/\(erased.id)?erase=true")
    let value = try await server.row(1)["value"]
    #expect(value?["name"] == "Door" && value?["battery"] == 80)
  }

  @Test func boxesDoNotTellWhereADeletedBeaconWas() async throws {
    let server = try await InMemoryServer()
    try await server.report(1, [heard(secondsAgo: 0, latitude: 47.123)])
    try await server.send(.delete, InMemoryServer.path(1))
    for (box, count) in [("7,47.122,9,47.124", 1), ("7,47.18,9,47.19", 1), ("7,47.3,9,47.4", 0)] {
      #expect(
        try await server.send(.get, "/v1/changes?since=1&bbox=\(box)")["removed"]?.array?.count
          == count)
    }
  }

  @Test func aFirstSyncListsNoRemovalsOnAnyPage() async throws {
    let server = try await InMemoryServer()
    let person = try await server.makeKey()
    for minor in 1...3 { try await server.report(minor, [heard(secondsAgo: 0)]) }
    for minor in 4...6 {
      try await server.report(minor, [heard(secondsAgo: 0)], key: person.secret)
    }
    try await server.send(.delete, "/v1/keys/\(person.id)?erase=true")

    var page = try await server.send(.get, "/v1/changes?since=0&limit=1")
    try await server.send(.delete, InMemoryServer.path(1))
    var removed = page["removed"]?.array ?? []
    while page["more"] == true {
      let (since, epoch) = (page["update_seq"] ?? .null, page["epoch"]?.string ?? "")
      page = try await server.send(.get, "/v1/changes?since=\(since)&epoch=\(epoch)&limit=1")
      #expect(page["reset"] == false)
      removed += page["removed"]?.array ?? []
    }
    #expect(removed == [.string("\(InMemoryServer.uuid):1:1")], "only the one that it was sent")
  }
}
