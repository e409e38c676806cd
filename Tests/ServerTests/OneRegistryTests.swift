import RestMapping
import TestServer
import TestSupport
import Testing

/// A beacon is the same record in the registry's API and in CouchDB's.
@Suite struct OneRegistryTests {
  private let here = Point(10, 50)

  @Test func aWriteThroughEitherShowsInTheOther() async throws {
    let fleet = try await Fleet()
    let server = fleet.server
    let since = try await server.updateSeq()
    try await server.put(fleet.id(1).uppercased(), #"{"name":"a","loc":[-31,31],"own":1.50}"#)
    let row = try await fleet.row(1)
    #expect([row.at("value.name"), row.at("value.source")] == ["a", "surveyed"])
    #expect(try await server.get(spatial + "?bbox=-31,31,-31,31").rows == [row])

    try await server.send("PATCH", fleet.path(1), #"{"floor":"3","status":"retired"}"#)
    let document = try await server.get(fleet.document(1))
    #expect(
      document.description.hasSuffix(
        #""name":"a","loc":[-31,31],"own":1.50,"floor":"3","status":"retired"}"#))
    #expect(try await server.get(spatial + "?bbox=-31,31,-31,31").rows.isEmpty)
    let changes = try await server.get("/places/_changes?since=\(since)").at("results").list
    let mine = changes.filter { $0.at("id").text == fleet.id(1) }
    #expect(mine.map { $0.at("changes.0.rev") } == [document.at("_rev")])
  }

  @Test(arguments: [
    (#""loc":[1,2]"#, #""loc":[3,4]"#), (#""lat":2,"lng":1"#, #""lat":4,"lng":3"#),
    (
      #""geometry":{"type":"Point","coordinates":[1,2]},"loc":[1,2]"#,
      #""geometry":{"type":"Point","coordinates":[3,4]},"loc":[3,4]"#
    ),
  ])
  func movingABeaconKeepsTheFormThatItsAppReads(before: String, after: String) async throws {
    let fleet = try await Fleet()
    for (minor, method) in ["PATCH", "PUT"].enumerated() {
      try await fleet.server.put(fleet.id(minor), "{\(before)}")
      try await fleet.server.send(method, fleet.path(minor), #"{"longitude":3,"latitude":4}"#)
      let moved = try await fleet.server.get(fleet.document(minor))
      #expect(moved.description.hasSuffix("\(moved.at("_rev")),\(after)}"))
      #expect(try await fleet.server.send("PUT", fleet.path(minor), "{}")["geometry"] == .null)
    }
  }

  @Test func sightingsNeverMakeAnEditConflict() async throws {
    let fleet = try await Fleet()
    let server = fleet.server
    try await fleet.report([fleet.item(1, at: here)])
    var revision = try await server.put(fleet.id(1), #"{"name":"heard first"}"#)
    async let heard = concurrently(20) {
      try await fleet.report([fleet.item(1, at: here, observed(minutes: $0))])
    }
    for edit in 0..<10 {
      revision = try await server.put(fleet.id(1), #"{"_rev":"\#(revision)","name":"\#(edit)"}"#)
    }
    _ = try await heard
    let row = try await fleet.row(1)
    #expect([row.at("value.name"), row.at("value.sightings")] == ["9", 21])
    #expect(try await server.call("PUT", fleet.document(1), "{}").status == 409)
  }

  @Test func aSightingAfterADeletionIsNoEditButTheDeletionIs() async throws {
    let fleet = try await Fleet()
    let first = try await fleet.server.put(fleet.id(1))
    let deletion = try await fleet.server.send("DELETE", fleet.document(1) + "?rev=\(first)")
    try await fleet.report([fleet.item(1, at: here)])
    for (revision, status) in [(first, 409), (deletion.at("rev").text, 201)] {
      let reply = try await fleet.server.call("PUT", fleet.document(1) + "?rev=\(revision)", "{}")
      #expect(reply.status == status)
    }
  }

  @Test func aBeaconMustBeOnEarthAndMayHoldAnythingElse() async throws {
    let fleet = try await Fleet()
    let offEarth = try await fleet.server.call("PUT", fleet.document(1), #"{"loc":[500,95]}"#)
    #expect(offEarth.status == 400 && offEarth.reason.contains("longitude"))
    try await fleet.server.put(fleet.id(1), #"{"name":[],"status":7,"floor":{},"properties":"x"}"#)
    let value = try await fleet.list().at("rows.0.value")
    #expect([value.at("name").text, value.at("status").text] == [fleet.id(1), "active"])
  }
}
