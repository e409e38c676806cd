import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct PrivacyTests {
  private let here = Point(10, 50)
  private let beside = Point(10.0003, 50)

  @Test func erasingAKeyUndoesAllThatItsSightingsDid() async throws {
    let fleet = try await Fleet()
    let key = try await fleet.server.makeKey("submit")
    try await fleet.register([fleet.item(3, #""name":"owned""#)])
    try await fleet.report(
      (0..<5).map { fleet.item(1, at: here, observed(minutes: $0) + #","rssi":-80"#) })
    let before = try await fleet.list().rows
    let claims = #","rssi":-40,"battery":3,"name":"spam""#
    let theirs = (0..<60).map {
      fleet.item(1 + $0 % 3, at: beside, observed(minutes: $0 - 9) + claims)
    }
    try await fleet.report(theirs, key: key.secret)
    #expect(try await Point(row: fleet.row(1)).meters(to: here) > 10)

    try await fleet.server.send("DELETE", key.path)
    #expect(try await fleet.list().minors == [1, 2, 3])
    #expect(try await fleet.server.send("DELETE", key.path + "?erase=true").at("erased") == 60)
    #expect(try await fleet.list().rows == before)
    #expect(
      try await fleet.server.get(fleet.path(1) + "/sightings").at("sightings").list.count == 5)
  }

  @Test func deletingABeaconDeletesItsOldRevisions() async throws {
    let fleet = try await Fleet()
    try await fleet.register([fleet.item(1, at: here, #""name":"home""#)])
    let revision = try await fleet.server.get(fleet.document(1)).at("_rev").text
    let old = "\(fleet.document(1))?rev=\(revision)"
    try await fleet.register([fleet.item(1, #""name":"renamed""#)])
    #expect(try await fleet.server.get(old).at("name") == "home")
    try await fleet.server.send("DELETE", fleet.path(1))
    #expect(try await fleet.server.call("GET", old).status == 404)
  }

  @Test func pruningKeepsPositionsAndCountsAndErasureStaysExact() async throws {
    let first = try await TestServer.start()
    let fleet = try await Fleet(on: first)
    let key = try await first.makeKey("submit")
    let old = (0..<10).map { fleet.item(1, at: here, observed(minutes: $0)) }
    try await fleet.report(old + [fleet.item(2, at: here)])
    let honest = try await fleet.list().rows
    try await fleet.report([fleet.item(1, at: beside, observed(minutes: 20))], key: key.secret)
    let before = try await fleet.list().rows
    #expect(before != honest)

    let pruner = try await TestServer.start(["--keep-sightings", "30"], database: first.database)
    try await eventually { pruner.program.errors.contains("pruned 11 sightings") }
    for (minor, kept) in [1: 0, 2: 1] {
      #expect(
        try await first.get(fleet.path(minor) + "/sightings").at("sightings").list.count == kept)
    }
    #expect(try await fleet.report(old).at("accepted") == 0)
    #expect(try await fleet.list().rows == before)
    #expect(try await first.send("DELETE", key.path + "?erase=true").at("erased") == 1)
    #expect(try await fleet.list().rows == honest)
  }
}
