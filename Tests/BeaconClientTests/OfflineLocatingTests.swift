import BeaconClient
import Foundation
import TestServer
import TestSupport
import Testing

@Suite struct OfflineLocatingTests {
  private let start = Date(timeIntervalSince1970: 1_700_000_000)

  /// What is heard that far along a corridor, which has a beacon every 10 m.
  private func scan(at x: Double) throws -> [HeardBeacon] {
    try (0...5).map {
      HeardBeacon(id: try beaconID($0), rssi: -55 - Int(20 * log10(1 + abs(x - 10 * Double($0)))))
    }
  }

  private func surveyedHall(_ client: BeaconClient) async throws -> Venue {
    let hall = try await client.saveVenue(
      "hall", VenueEdit(origin: .set(Venue.Origin(point(8, 47)))))
    try await client.saveFloor("1", of: "hall")
    let ring = try [(-5.0, -5.0), (25, -5), (25, 5), (-5, 5), (-5, -5)].map {
      try hall.coordinate(of: PlanPoint(x: $0, y: $1))
    }
    try await client.setZones(
      [Venue.Zone(name: "West", polygons: [[ring]])], ofFloor: "1", of: "hall")
    try await client.report(
      (0...100).flatMap { step in
        try scan(at: Double(step) / 2).map {
          Sighting(
            beacon: $0.id, venue: "hall", floor: "1", point: PlanPoint(x: Double(step) / 2, y: 0),
            accuracy: 1, rssi: $0.rssi, observedAt: start + Double(step))
        }
      })
    try await client.register([surveyed(99, 20, 20)])
    return hall
  }

  @Test(arguments: [true, false]) func itAnswersAsTheServerDoes(isByVenue: Bool) async throws {
    let server = try await TestServer.start()
    let (client, file) = (server.client, server.home["copy"])
    _ = try await surveyedHall(client)
    func sync() async throws -> OfflineCopy.Update {
      let copy = try OfflineCopy(file: file)
      return try await isByVenue
        ? copy.sync(with: client, venue: "hall")
        : copy.sync(with: client, box: BoundingBox("7,46,9,48"))
    }
    #expect(try await sync().changedVenues == ["hall"])
    #expect(try await sync() == sync())

    let copy = try await OfflineCopy.open(file: file)
    #expect(try await copy.venues == client.venues())
    for x in stride(from: 0.0, through: 50, by: 7) {
      let online = try #require(await client.locate(scan(at: x)))
      #expect(try await copy.locate(scan(at: x)) == online)
      #expect(online.floor == "1" && online.zone == (x < 25 ? "West" : nil))
    }
    let ids = try [3, 50, 1, 3].map(beaconID)
    #expect(try await copy.lookUp(ids) == client.lookUp(ids))
    let regions = try await copy.regions(near: point(8, 47.001))
    #expect(
      try await regions.regions.map(\.distance)
        == client.regions(near: point(8, 47.001)).regions.map(\.distance))
    #expect(regions.regions.map(\.beacons) == [6])

    try await client.setZones([], ofFloor: "1", of: "hall")
    var edit = BeaconEdit()
    edit.venue = try await .set(client.saveVenue("other").id)
    edit.coordinate = try .set(point(30, 30))
    try await client.edit(beaconID(5), edit)
    let update = try await sync()
    #expect(try update.changedVenues == ["hall"] && update.removedIDs == [beaconID(5)])
    #expect(try await OfflineCopy(file: file).zones(ofFloor: "1", of: "hall") == [])
  }

  @Test func aTrackerFollowsAWalk() async throws {
    let server = try await TestServer.start()
    let hall = try await surveyedHall(server.client)
    let copy = try OfflineCopy(file: server.home["copy"])
    let tracker = LocationTracker(copy)
    #expect(try await tracker.hear(scan(at: 0), at: start) == nil)
    try await copy.sync(with: server.client, venue: "hall")
    try await server.stop()

    var last: Location?
    for second in 1...45 {
      last = try await tracker.hear(scan(at: Double(second)), at: start + Double(second))
      let truth = try hall.coordinate(of: PlanPoint(x: Double(second), y: 0))
      #expect(try #require(last).coordinate.meters(to: truth) < 5)
    }
    await tracker.finish()
    #expect(await tracker.fixes.reduce(into: []) { $0.append($1) } == [last])
  }
}
