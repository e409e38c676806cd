import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct ReportTests {
  @Test func everyOptionReachesTheRegistry() async throws {
    let server = try await TestServer.start()
    try await server.succeeding(
      "report", "--uuid", "B9407F30F5F8466EAFF925556B57FE6D", "--major", "1", "--minor", "2",
      "--lat", "-45.25", "--lon", "21.01", "--rssi", "-67", "--accuracy", "4.5", "--tx-power",
      "-59", "--time", "2026-03-01T11:00:00+01:00", "--mac", "C2:00:00:00:00:01", "--battery",
      "80", "--name", "=Door")
    #expect(
      try await server.succeeding("sightings", "1:2", "--format", "csv") == """
        uuid,major,minor,latitude,longitude,accuracy,rssi,tx_power,observed_at,mac,battery,name,untimed,\
        voltage,venue,floor,gateway
        b9407f30-f5f8-466e-aff9-25556b57fe6d,1,2,-45.25,21.01,4.5,-67,-59,2026-03-01T10:00:00Z,\
        c2:00:00:00:00:01,80,'=Door,,,,,

        """)
    let features = try await server.succeeding("sightings", "1:2", "-f", "geojson").asJSON
    #expect(features["features"]?.array?.first?["geometry"]?["coordinates"] == [21.01, -45.25])

    let refused = try await server.beacon("report", fleetID(1), "--lat", "0", "--lon", "0")
    #expect(refused.status == 1 && refused.errors.contains("0,0"))
  }

  @Test func aQueueOutlastsAnOutageAndTheCopyAnswersDuringIt() async throws {
    let server = try await TestServer.start()
    try await server.register(1, #"{"name":"Door","latitude":45,"longitude":21}"#)
    try await server.register(2, #"{"name":"Far","latitude":-45,"longitude":21}"#)
    #expect(try await server.beacon("query", "--offline").errors.contains("run 'beacon sync'"))
    try await server.succeeding("sync", "--bbox", "20,44,22,46")
    let online = try await server.succeeding(
      "near", "--lat", "45", "--lon", "21.1", "--limit", "1", "-f", "json")

    // A frozen server keeps its port, which another test's server could otherwise take.
    server.program.send(SIGSTOP)
    defer { server.program.send(SIGCONT) }
    #expect(
      try await server.succeeding("near", "--lat", "45", "--lon", "21.1", "-f", "json", "--offline")
        == online)
    #expect(try await server.succeeding("query", "--offline", "--count") == "1\n")
    #expect(try await server.succeeding("show", "door", "--offline").contains(fleetID(1)))
    let queued = try await server.succeeding(
      "report", fleetID(3), "--lat", "45", "--lon", "21", "--queue", "-f", "json")
    #expect(queued.asJSON == ["sent": 0, "waiting": 1])
    server.program.send(SIGCONT)

    let keyless = try await server.beacon("sync", environment: ["BEACON_KEY": ""])
    #expect(keyless.status == 1 && keyless.errors.contains("Still queued: 1 sighting"))
    let summary = try await server.succeeding("sync", "-f", "json").asJSON
    #expect(summary["sent"] == 1 && summary["waiting"] == 0 && summary["beacons"] == 2)
    #expect(try await server.get("/v1/beacons/\(fleetID(3))")["value"]?["sightings"] == 1)
    #expect(try await server.succeeding("sync", "--all").contains("holds 3 beacons"))
  }

  @Test func aQueuedSightingThatIsRefusedIsNamed() async throws {
    let server = try await TestServer.start()
    let outcome = try await server.beacon(
      "report", fleetID(1), "--lat", "45", "--lon", "21", "--time", "2200-01-01", "--queue")
    // On a crowded machine the first attempt may run out of time, and leave it to the next.
    let last = outcome.errors.contains("Not sent yet") ? try await server.beacon("sync") : outcome
    #expect(last.status == 3 && last.errors.contains("future"))
    #expect(try await server.succeeding("sync", "-f", "json").asJSON["waiting"] == 0)
  }
}
