import BeaconContract
import Foundation
import Postgres
import RestMapping
import RestRouting
import TestSupport
import Testing

@testable import BeaconRegistry

/// Large batches and runs of one key write less, and must store the same.
@Suite struct BatchTests {
  private static let minors = 0...Document.fewRows

  private static func time(_ second: Int) -> String {
    ISO8601.string(from: Date(timeIntervalSince1970: 1.7e9 + Double(second)))
  }

  private func heard(_ minor: Int, at second: Int, _ more: JSONObject = [:]) -> JSONValue {
    var sighting: JSONObject = [
      "uuid": .string(InMemoryServer.uuid), "major": 1, "minor": .of(Double(minor)), "latitude": 47,
      "longitude": .of(8 + Double(second) / 1e6), "observed_at": .string(Self.time(second)),
    ]
    for (name, value) in more { sighting[name] = value }
    return .object(sighting)
  }

  private func send(_ sightings: [JSONValue], to server: InMemoryServer) async throws {
    try await server.send(.post, "/v1/sightings", ["sightings": .array(sightings)])
  }

  @Test func aLargeBatchStoresWhatSmallOnesDo() async throws {
    let (server, twin) = try await (InMemoryServer(), InMemoryServer())
    for each in [server, twin] {
      try await each.send(.put, InMemoryServer.path(7), ["name": "Door"])
    }
    // In each round a column changes in one row alone, or in none.
    let extras: [JSONObject] = [
      [:], ["battery": 9], ["name": "é"], ["voltage": 2.1], ["floor": "2"], [:], ["voltage": 3],
    ]
    for (round, extra) in extras.enumerated() {
      let all = Self.minors.map { heard($0, at: 60 * round, $0 == Self.minors.last ? extra : [:]) }
      try await send(all, to: server)
      try await send(Array(all[..<50]), to: twin)
      try await send(Array(all[50...]), to: twin)
      let tables = ["documents", "evidence", "changes"]
      #expect(try await server.text(of: tables) == twin.text(of: tables), "round \(round)")
    }
  }

  @Test func theNextReadShowsALargeBatchWithoutReadingItBack() async throws {
    let server = try await InMemoryServer()
    #expect(try await server.row(0) == .null)
    for second in 0..<3 { try await send(Self.minors.map { heard($0, at: second) }, to: server) }
    try await server.execute("update documents set sightings = 99")
    #expect(try await server.value("sightings", of: 100) == 3)
  }

  @Test func aCommitThatIsHeardOfLateIsNotReadBack() async throws {
    let server = try await InMemoryServer()
    try await send([heard(1, at: 0)], to: server)
    let before = try await server.registry.snapshot()
    let id = try BeaconID(uuid: InMemoryServer.uuid, major: 1, minor: 1)
    var commits: [Commit] = []
    for level in [7, 6] {
      commits.append(
        try await server.registry.writer.write { ledger in
          try ledger.lockToObserve([id])
          ledger.observe(id) { $0.reported.battery = level }
          return try ledger.save()
        })
    }
    try await server.execute("update documents set battery = 99")
    let after = try await server.registry.pool.withConnection { [commits] connection in
      var unheard = commits[...]
      return try Snapshot.following(
        before, ownCommits: { _ in unheard.popFirst().map { [$0] } ?? [] }, on: connection,
        log: { _ in })
    }
    #expect(after.beacon(id)?.row.battery == 6)
  }

  @Test func aRowThatWasWrittenSinceItWasLockedFailsItsTransaction() async throws {
    let server = try await InMemoryServer()
    try await send([heard(1, at: 0)], to: server)
    let id = try BeaconID(uuid: InMemoryServer.uuid, major: 1, minor: 1)
    let error = await #expect(throws: PostgresError.self) {
      try await server.registry.writer.write { ledger in
        try ledger.lockToObserve([id])
        try Document.markSilent([id], on: ledger.connection)
        ledger.observe(id) { $0.reported.battery = 7 }
        try ledger.save()
      }
    }
    #expect(error?.isRetryableConflict == true)
    #expect(try await server.value("battery", of: 1) == nil)
  }

  @Test(arguments: [1, 2, 3] as [UInt64])
  func contributionsAndChangesFollowEveryKindOfWrite(seed: UInt64) async throws {
    let server = try await InMemoryServer()
    let keys = try await [server.makeKey(), server.makeKey()]
    var random = SeededGenerator(seed: seed)
    var key = keys[0]
    let reach = "reach_west, reach_south, reach_east, reach_north, reach_from, reach_venues"
    for step in 0..<60 {
      let (minor, second) = (
        Int.random(in: 1...2, using: &random), Int.random(in: 0..<600, using: &random)
      )
      let period = "from=\(Self.time(second))&to=\(Self.time(second + 100))"
      switch Int.random(in: 0..<14, using: &random) {
      case 0: try await server.send(.delete, "/v1/sightings?wait=60&\(period)")
      case 1: try await server.send(.delete, "/v1/sightings?wait=60&key_id=\(key.id)&\(period)")
      case 2:
        _ = try await server.call(.delete, InMemoryServer.path(minor))
        try await server.send(.delete, "/v1/deleted?wait=60")
      case 3, 4: key = keys[Int.random(in: 0...1, using: &random)]
      default:
        try await server.send(
          .post, "/v1/sightings", ["sightings": [heard(minor, at: second)]], key: key.secret)
      }
      let found = try await server.text(of: [
        "(select beacon, key_id, sightings, first_seen, last_seen from \(Contribution.whole.text)) c",
        "(select beacon, key_id, count(*), min(observed_at), max(observed_at) from sightings group by 1, 2) s",
        "changes",
        "(select seq, \(reach), id from documents) d",
      ])
      try #require(found[0] == found[1] && found[2] == found[3], "step \(step)")
    }
  }

  @Test func anErasureFindsSightingsThatOnlyATallyHasCounted() async throws {
    let server = try await InMemoryServer()
    for second in [0, 500, 510] { try await send([heard(1, at: second)], to: server) }
    let job = try await server.send(.delete, "/v1/sightings?wait=60&from=\(Self.time(505))")
    #expect(job["removed"] == 1)
    #expect(try await server.value("last_seen", of: 1)?.string == Self.time(500))
  }

  @Test func requestsOfSeveralKeysShareATally() throws {
    let id = try BeaconID(uuid: InMemoryServer.uuid, major: 1, minor: 1)
    var stored = StoredEvidence(id: id)
    var written: [Int32: Int] = [:]
    for keys in [[1], [1, 1], [2, 1, 2], [2], [1], [1]] as [[Int32]] {
      let rows = keys.map {
        StoredSighting(Sighting(beacon: id, gateway: "door"), receivedAt: Date(), keyID: $0)
      }
      for sum in stored.count(rows) { written[sum.keyID, default: 0] += sum.sightings }
    }
    #expect(written == [1: 5, 2: 3] && stored.tally?.keyID == 1 && stored.tally?.sightings == 1)
  }
}
