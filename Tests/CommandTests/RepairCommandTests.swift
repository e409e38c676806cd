import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct RepairCommandTests {
  private func report(_ minor: Int, days: ClosedRange<Int>, to server: TestServer, key: String)
    async throws
  {
    let sightings = days.map {
      """
      {"uuid":"\(fleetID(0).prefix(36))","major":1,"minor":\(minor),"latitude":47,"longitude":8,
       "observed_at":"2025-03-0\($0)T10:00:00Z"}
      """
    }
    let body = #"{"sightings":[\#(sightings.joined(separator: ","))]}"#
    #expect(try await server.call("POST", "/v1/sightings", body, key: key).status == 200)
  }

  @Test func anAdminRepairsWithoutRevokingAKey() async throws {
    let server = try await TestServer.start()
    let key = try await String(server.succeeding("keys", "create", "App").dropLast())
    for minor in 1...3 { try await report(minor, days: 1...5, to: server, key: key) }

    #expect(try await server.startBeacon(["erase"], input: "").finished().status == 2)
    #expect(
      try await server.succeeding("erase", "--sent-by", "1", "--from", "2025-03-04T00:00:00Z")
        == "Erased 6 sightings.\n")
    #expect(try await server.succeeding("erase", "1:2") == "Erased 3 sightings.\n")
    #expect(try await server.succeeding("reset", "1:3").contains("without its 3 sightings"))
    // Nobody waits for this one.
    try await eventually { try await !server.succeeding("jobs").contains("unfinished") }
    #expect(try await server.succeeding("jobs", "3").contains("3 sightings removed"))
    #expect(try await server.succeeding("purge") == "Purged 1 id.\n")

    try await report(1, days: 6...6, to: server, key: key)
    #expect(
      try await server.succeeding("keys", "revoke", "1", "--erase")
        == "Revoked key 1 and erased 4 sightings.\n")
    #expect(try await server.succeeding("keys", "-f", "json").asJSON["keys"] == [])
  }
}
