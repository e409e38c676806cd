import BeaconClient
import Foundation
import TestServer
import Testing

@Suite struct CallTests {
  @Test func aBadSightingIsNamedByItsPlaceAndSinksNothing() async throws {
    let server = try await TestServer.start()
    var sightings = try (0..<2_100).map { try sighting(1, second: $0) }
    sightings[3].accuracy = .nan
    sightings[7].observedAt = Date(timeIntervalSince1970: 1e15)
    // Only the server can refuse this one, and it travels in the second batch.
    sightings[2_050].observedAt = Date(timeIntervalSinceNow: 3 * 86_400)
    let receipt = try await server.client.report(sightings)
    #expect(receipt.accepted == 2_097)
    #expect(receipt.rejected.map(\.index) == [3, 7, 2_050])

    let stored = try await server.client.sightings(of: beaconID(1)).all()
    #expect(
      Set(stored)
        == Set(sightings.indices.filter { ![3, 7, 2_050].contains($0) }.map { sightings[$0] }))
    #expect(stored.count == 2_097)
  }

  @Test func aReportWhoseAnswerIsLostCountsOnce() async throws {
    let server = try await TestServer.start()
    let attempts = Counter()
    let lossy = Intercept { request, next in
      let response = try await next(request)
      if await attempts.next() == 1 { throw ClientError(.unreachable, "the answer was lost") }
      return response
    }
    let client = BeaconClient(server.url, key: server.adminKey, middleware: [lossy])
    let receipt = try await client.report([Sighting(beacon: beaconID(1), coordinate: point(21, 45))]
    )
    #expect(receipt.duplicates == 1)
    #expect(try await client.beacon(beaconID(1)).sightings == 1)
  }

  @Test func findsBeacons() async throws {
    let server = try await TestServer.start()
    let client = server.client
    try await client.register((0..<2_100).map { try surveyed($0, 10 + Double($0) / 1e4, 60) })

    #expect(try await client.beacons().all().map(\.id) == (0..<2_100).map(beaconID))
    #expect(try await client.count(BeaconFilter(box: BoundingBox("9,59,10.00055,61"))) == 6)
    #expect(try await client.lookUp([beaconID(4), beaconID(9_999)]).map(\.id.minor) == [4])
    let near = try await client.nearest(to: point(10.00104, 60), limit: 3)
    #expect(near.map(\.id.minor) == [10, 11, 9])
    #expect(try await client.nearest(to: point(10, 60), limit: 2_050).count == 2_050)
    #expect(try await client.nearest(to: point(10, 60), withinMeters: 6).count == 2)
    #expect(try await client.regions(near: point(10, 60)).regions.map(\.beacons) == [2_100])
    #expect(try await client.clusters(zoom: 3).count == 2_100)

    let heard = try [10, 12].map { try HeardBeacon(id: beaconID($0), rssi: -65) }
    let location = try #require(await client.locate(heard))
    #expect(try location.coordinate.meters(to: point(10.0011, 60)) < 2)
    #expect(try await client.locate([HeardBeacon(id: beaconID(9_999))]) == nil)
  }

  @Test func editsAreGuardedByTheirTag() async throws {
    let server = try await TestServer.start()
    let (client, id) = (server.client, try beaconID(1))
    try await client.replace(id, with: BeaconEdit(name: .set("Door"), floor: .set("2")))
    let (_, etag) = try await client.taggedBeacon(id)
    let edited = try await client.edit(id, BeaconEdit(name: .set("Gate")), ifMatch: etag)
    #expect(edited.name == "Gate" && edited.floor == "2")

    let stale = await #expect(throws: APIError.self) { try await client.delete(id, ifMatch: etag) }
    #expect(stale?.status == 412)
    #expect(try await client.replace(id, with: BeaconEdit()).floor == nil)
    try await client.delete(id)
    #expect(await #expect(throws: APIError.self) { try await client.beacon(id) }?.status == 404)
  }

  @Test func keepsAPhoto() async throws {
    let server = try await TestServer.start()
    let (client, id) = (server.client, try beaconID(1))
    try await client.register([Registration(id: id)])
    let photo = try Photo(bytes: [0xFF, 0xD8, 0xFF] + (0..<100_000).map { UInt8($0 % 251) })
    try await client.setPhoto(photo, of: id)
    #expect(try await client.photo(of: id) == photo)
    try await client.deletePhoto(of: id)
    #expect(await #expect(throws: APIError.self) { try await client.photo(of: id) }?.status == 404)
  }

  @Test func aKeyWorksUntilItIsRevoked() async throws {
    let server = try await TestServer.start()
    let issued = try await server.client.createKey(name: "Phone", role: .submit)
    let phone = BeaconClient(server.url, key: issued.key)
    try await phone.report([sighting(1)])
    #expect(await #expect(throws: APIError.self) { try await phone.keys() }?.status == 403)
    #expect(try await server.client.keys().map(\.name) == ["Phone"])

    #expect(try await server.client.revokeKey(issued.id, erasingSightings: true) == 1)
    let refusal = await #expect(throws: APIError.self) { try await phone.report([sighting(1)]) }
    #expect(refusal?.status == 401)
  }
}
