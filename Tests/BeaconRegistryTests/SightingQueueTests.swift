import BeaconContract
import Foundation
import Postgres
import TestDatabase
import TestSupport
import Testing

@testable import BeaconRegistry

@Suite struct SightingQueueTests {
  @Test func aLockedBeaconDelaysOnlyItsOwnSightings() async throws {
    let registry = try await Registry(connectionString: TestDatabase.create()) { _ in }
    let fleet = UUID()
    let ids = (0..<UInt16(20)).map { BeaconID(uuid: fleet, major: 1, minor: $0) }
    @Sendable func report(_ ids: [BeaconID], at second: Double) async throws -> Int {
      let sightings = try ids.map { id in
        var sighting = Sighting(beacon: id, coordinate: try Coordinate(longitude: 1, latitude: 2))
        sighting.observedAt = Date(timeIntervalSince1970: 1_700_000_000 + second)
        return sighting
      }
      return try await registry.report(sightings.map { .success($0) }, by: .configured).accepted
    }
    #expect(try await report(ids, at: 0) == 20)

    let (locked, signal) = AsyncStream<Void>.makeStream()
    let release = DispatchSemaphore(value: 0)
    async let holder: Void = registry.writer.write(timeout: .seconds(120)) {
      try $0.lock([DocumentID(ids[10])])
      signal.yield()
      release.wait()
    }
    for await _ in locked { break }
    async let alone = report([ids[10]], at: 1)
    async let together = report(ids, at: 2)
    // The batch that waits names all of these, and must not keep them either.
    for id in [ids[0], ids[1], ids[19]] {
      #expect((try? await report([id], at: 3)) == 1)
    }
    #expect(try await registry.snapshot().updateSeq == 23)
    release.signal()
    try await holder
    #expect(try await [alone, together] == [1, 20])
    await registry.close()
  }
}
