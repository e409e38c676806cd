import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct FleetTests {
  @Test func aBeaconIsRegisteredEditedRetiredAndDeleted() async throws {
    let server = try await TestServer.start()
    try await server.succeeding(
      "register", fleetID(1), "--name", "Door", "--lat", "45", "--lon", "21", "--floor", "-1",
      "--property", "mount=wall=high", "--property", "old=x")
    let edited = try await server.succeeding(
      "edit", "door", "--clear", "position", "--property", "old=", "-f", "json"
    ).asJSON
    #expect(edited["geometry"] == .null && edited["value"]?["floor"] == "-1")
    #expect(edited["value"]?["properties"] == ["mount": "wall=high"])

    try await server.succeeding("retire", "1:1")
    #expect(try await server.succeeding("query", "--count") == "0\n")
    try await server.register(2, #"{"name":"DOOR"}"#)
    let ambiguous = try await server.beacon("delete", "Door")
    #expect(ambiguous.status == 2 && ambiguous.errors.contains("2 beacons go by 'Door'"))
    try await server.succeeding("delete", fleetID(1))
    let gone = try await server.beacon("show", fleetID(1))
    #expect(gone.status == 1 && gone.errors.contains("no beacon"))
  }

  @Test func ownersFindTheirOwnBeaconsByTheirProperties() async throws {
    let server = try await TestServer.start()
    try await server.register(1, #"{"name":"Door","floor":"2","properties":{"room":"ICU 3"}}"#)
    try await server.register(2, #"{"name":"Lift"}"#)
    try await server.succeeding(
      "report", fleetID(3), "--lat", "45", "--lon", "21", "--battery", "5")
    try await server.succeeding("sync")
    for source in [[], ["--offline"]] {
      for filter in [["--where", "room=ICU 3"], ["--search", "icu"], ["--search", "1:1"]] {
        let found = try await server.startBeacon(["query", "-f", "json"] + filter + source)
          .finished()
        #expect(found.output.rowNames == ["Door"])
      }
    }
    #expect(try await server.beacon("health").errors.contains("registered 1 of them"))
    let own = try await server.succeeding("health", "--registered", "true", "-f", "json")
    #expect(own.rowNames == ["Door", "Lift"])
    #expect(try await server.beacon("query", "--registered", "true", "--offline").status == 2)
    #expect(try await server.succeeding("facets").contains("room"))
  }

  @Test func aPhotoComesBackAndAFailureSpoilsNoFile() async throws {
    let server = try await TestServer.start()
    try await server.register(1, "{}")
    let (original, copy) = (server.home["in.jpg"], server.home["out.jpg"])
    let bytes = Data([0xFF, 0xD8, 0xFF] + (0...255).map(UInt8.init))
    try bytes.write(to: original)
    try await server.succeeding("photo", "1:1", original.path)
    try await server.succeeding("photo", "1:1", "--output", copy.path)
    try await server.succeeding("photo", "1:1", "--delete")
    #expect(try await server.beacon("photo", "1:1", "--output", copy.path).status == 1)
    #expect(try Data(contentsOf: copy) == bytes)
    #expect(try await server.beacon("photo", "1:1", "-", input: "GIF89a").errors.contains("JPEG"))
  }

  @Test func theSimulationShowsEveryProblemAndNoOther() async throws {
    let server = try await TestServer.start()
    try await server.loadSimulation()
    func problems() async throws -> [String] {
      let rows = try await server.succeeding("health", "-f", "json").asJSON["rows"]?.array ?? []
      return rows.map { row in
        let kinds = row["problems"]?.array?.compactMap { $0["kind"]?.string } ?? []
        return ([row["value"]?["name"]?.string ?? ""] + kinds).joined(separator: " ")
      }
    }
    let lasting = [
      "Loading dock never_heard", "Café low_battery", "Clocks silent", "Telescopes low_battery",
      "Textiles shared",
    ]
    #expect(try await Set(problems()) == Set(lasting + ["Bicycles moved", "Robots misplaced"]))
    #expect(try await server.succeeding("health").contains("battery at 11%"))
    #expect(try await server.succeeding("health", "--problem", "silent", "--count") == "1\n")
    #expect(try await server.succeeding("health", "--silent-for", "20d", "--count") == "6\n")

    for name in ["Bicycles", "Robots"] {
      try await server.succeeding("edit", name, "--accept-position")
    }
    #expect(try await problems() == lasting)

    let entrance = ["48.131421", "11.549647"]
    let near = try await server.succeeding(
      "near", "--lat", entrance[0], "--lon", entrance[1], "--floor", "0", "--limit", "1", "-f",
      "json")
    #expect(near.rowNames == ["Main entrance"])
    let regions = try await server.succeeding(
      "regions", "--lat", entrance[0], "--lon", entrance[1], "-f", "json")
    #expect(regions.asJSON["regions"]?.array?.count == 1)
    let place = try await server.succeeding("locate", "1:1=-60", "Ticket desk=-90", "-f", "json")
    #expect(abs((place.asJSON["location"]?["lat"]?.double ?? 0) - 48.131421) < 1e-4)
  }

  @Test func aSeedGivesItsOwnWalk() async throws {
    func walk(_ seed: String) async throws -> String {
      try await beaconAlone(["simulate", "--seed", seed, "--until", "2026-03-01"]).output
    }
    let (first, again, other) = try await (walk("1"), walk("1"), walk("2"))
    #expect(first == again && first != other)
  }

  @Test func watchingOutlastsARestartAndKeepsToItsFilter() async throws {
    let server = try await TestServer.start()
    try await server.register(1, #"{"floor":"1"}"#)
    let watch = try server.startBeacon(["watch", "--floor", "1", "--limit", "3", "-f", "json"])
    try await eventually { watch.errors.contains("Watching") }
    try await server.register(2, #"{"floor":"2"}"#)
    try await server.register(1, #"{"floor":"2"}"#)
    try await eventually { watch.output.contains("removed") }

    try await server.stop()
    let next = try await TestServer.start(database: server.database, port: server.port)
    for minor in 3...4 { try await next.register(minor, #"{"floor":"1"}"#) }
    let outcome = try await watch.finished()
    let ids = outcome.output.split(separator: "\n").map { String($0).asJSON["id"]?.string }
    #expect(outcome.status == 0 && ids == [1, 3, 4].map(fleetID))
    try await next.stop()
  }
}
