import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct GatewayCommandTests {
  @Test(arguments: ["csv", "geojson", "json"])
  func gatewaysComeBackFromTheirExport(format: String) async throws {
    let server = try await TestServer.start()
    try await server.send("PUT", "/v1/venues/clinic", #"{"origin":{"latitude":47,"longitude":8}}"#)
    let file = """
      \u{FEFF}MAC Address;Name;Lat;Lon;x;y;Venue;Floor;Colour\r
      AC233FC00001;=Door;45,25;21,01;;;;-1;red\r
      lobby;;;;4;12,5;clinic;1;\r
      attic;;north;21;;;;;\r
      ac:23:3f:c0:00:01;Again;;;;;;;\r
      shed;;;;;;nowhere;;\r

      """
    let done = try await server.startBeacon(["gateways", "import", "-"], input: file).finished()
    #expect(done.status == 3 && done.output == "Imported 2 gateways; refused 3.\n")
    for words in ["Colour", "line 4: latitude", "line 5: line 2", "line 6: there is no venue"] {
      #expect(done.errors.contains(words), "\(done.errors)")
    }
    try await server.succeeding("gateways", "set", "lobby", "--x", "5", "--y", "6")
    let before = try await server.succeeding("gateways", "list", "-f", "json").asJSON
    #expect(before["gateways"]?[0]?["latitude"] == 45.25 && before["gateways"]?[1]?["x"] == 5)

    let export = try await server.succeeding("gateways", "export", "-f", format)
    for id in ["lobby", "ac233fc00001"] { try await server.succeeding("gateways", "delete", id) }
    try await server.succeeding("gateways", "import", "-", input: export)
    #expect(try await server.succeeding("gateways", "list", "-f", "json").asJSON == before)
  }

  @Test func aTagIsReportedByGatewaysTrackedAndErased() async throws {
    let server = try await TestServer.start()
    let marking = try await server.startBeacon(["register", fleetID(1), "--mobile", "true"])
      .finished()
    #expect(marking.status == 0 && marking.errors.contains("--private"))
    try await server.succeeding("gateways", "set", "west", "--lat", "47", "--lon", "8")
    try await server.succeeding("gateways", "set", "east", "--lat", "47", "--lon", "8.001")
    try await server.succeeding("report", fleetID(1), "--gateway", "west", "--time", "2h")
    try await server.succeeding("report", fleetID(1), "--gateway", "east")
    try await server.succeeding("report", fleetID(1), "--gateway", "new")
    let stays = try await server.succeeding("track", "1:1", "-f", "json").asJSON["stays"]?.array
    #expect(stays?.map { $0["gateway"] } == ["west", "east"])
    #expect(try await server.succeeding("sightings", "1:1").contains("new"))

    let health = try await server.succeeding("health")
    #expect(health.contains("west") && health.contains("offline") && !health.contains("east"))
    #expect(
      try await server.succeeding("health", "-f", "json").asJSON["gateways"]?[0]?["id"] == "west")
    #expect(try await server.succeeding("health", "--count") == "1\n")
    #expect(try await server.succeeding("health", "--count", "--problem", "silent") == "0\n")
    #expect(
      try await server.succeeding("track", "1:1", "--erase") == "Erased 2 stays and 3 sightings.\n")
  }
}
