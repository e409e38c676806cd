import BeaconClient
import Foundation
import TestServer
import Testing

@Suite struct CallTests {
  @Test func aReportedSightingIsInTheNextQuery() async throws {
    let server = try await TestServer.start()
    let client = BeaconClient(server.url, key: server.adminKey)
    let id = BeaconID(uuid: UUID(), major: 1, minor: 2)
    let sighting = try Sighting(beacon: id, coordinate: Coordinate(longitude: 21, latitude: 45))
    #expect(try await client.report([sighting]).accepted == 1)
    #expect(try await client.beacons().all().map(\.id) == [id])
  }
}
