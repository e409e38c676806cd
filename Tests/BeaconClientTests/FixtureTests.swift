import BeaconClient
import Foundation
import TestServer
import TestSupport
import Testing

/// Files as each format was released. Users have such files, so add new fixtures and keep these.
enum Fixture {
  static let outbox = checkout.appending(path: "Tests/Fixtures/outbox-v1")
  static let offlineCopy = checkout.appending(path: "Tests/Fixtures/offline-copy-v1.json")
  static let offlineCopy2 = checkout.appending(path: "Tests/Fixtures/offline-copy-v2.jsonl")
}

@Suite struct FixtureTests {
  @Test func anOutboxOfVersion1ArrivesWhole() async throws {
    let server = try await TestServer.start()
    try FileManager.default.copyItem(at: Fixture.outbox, to: server.home["outbox"])
    let delivery = await Outbox(folder: server.home["outbox"]).flush(to: server.client)
    #expect(delivery.accepted == 2 && delivery.unreadable.isEmpty && delivery.failure == nil)

    let full = try Sighting(
      beacon: beaconID(1), coordinate: point(21.01, 45.25), accuracy: 4.5, rssi: -67, txPower: -59,
      observedAt: Date(timeIntervalSince1970: 1_700_000_000.5),
      mac: MACAddress("c2:00:00:00:00:01"), battery: 15, name: "Café")
    #expect(try await server.client.sightings(of: beaconID(1)).all() == [full])
    #expect(try await server.client.sightings(of: beaconID(2)).all() == [sighting(2)])
  }

  @Test func anOfflineCopyOfVersion1OpensWhole() async throws {
    let home = try TemporaryDirectory()
    try FileManager.default.copyItem(at: Fixture.offlineCopy, to: home["copy.json"])
    let copy = try OfflineCopy(file: home["copy.json"])
    #expect(copy.damage == nil)
    #expect(await copy.box == BoundingBox("20,44,22,46"))
    #expect(await copy.syncedAt != nil)

    let stored = try Mapper().decode(JSONValue.self, from: Data(contentsOf: Fixture.offlineCopy))
    let beacons = await copy.beacons()
    #expect(try Mapper().decode(JSONValue.self, from: Mapper().encode(beacons)) == stored["rows"])
    #expect(await copy.updateSeq == stored["update_seq"]?.int)
    #expect(beacons.map(\.name) == ["Café", "Front door"])
    #expect(beacons.map(\.flags) == [[.lowBattery], [.misplaced]])
    #expect(beacons.last?.properties == ["mount": "ceiling"])
  }

  @Test func anOfflineCopyOfVersion1SyncsOnInVersion2() async throws {
    let server = try await TestServer.start()
    try await server.client.register([surveyed(7, 21, 45)])
    try FileManager.default.copyItem(at: Fixture.offlineCopy, to: server.home["copy"])
    let copy = try OfflineCopy(file: server.home["copy"])
    #expect(try await copy.sync(with: server.client, box: copy.box).removed == 2)
    #expect(try await OfflineCopy(file: server.home["copy"]).beacons().map(\.id.minor) == [7])
  }

  @Test func anOfflineCopyOfVersion2OpensWhole() async throws {
    let home = try TemporaryDirectory()
    try FileManager.default.copyItem(at: Fixture.offlineCopy2, to: home["copy"])
    let copy = try OfflineCopy(file: home["copy"])
    #expect(await copy.venueID == "hall" && copy.damage == nil)
    #expect(await copy.beacons().map(\.name) == ["Café", "Stairs"])
    #expect(await copy.venues.first?.floors.map(\.name) == ["1"])
    // Its owner put this beacon outside the zone, so only the radio map gives this answer.
    #expect(try await copy.locate([HeardBeacon(id: beaconID(1), rssi: -55)])?.zone == "West")
  }
}
