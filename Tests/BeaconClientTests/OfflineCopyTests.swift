import BeaconClient
import Foundation
import TestServer
import TestSupport
import Testing

@Suite struct OfflineCopyTests {
  let home: TemporaryDirectory

  var file: URL { home["beacons.json"] }

  init() throws {
    home = try TemporaryDirectory()
  }

  /// Gets one page of changes, and then finds the network gone.
  private func failingClient(_ server: TestServer) -> BeaconClient {
    let attempts = Counter()
    return server.client { request, next in
      guard await attempts.next() == 1 else { throw ClientError(.unreachable, "offline") }
      return try await next(request)
    }
  }

  @Test(arguments: [nil, BoundingBox("179.5,-1,-179.5,1")])
  func answersAsTheServerDoesUnderRandomChanges(box: BoundingBox?) async throws {
    let server = try await TestServer.start()
    let client = server.client
    var random = SeededGenerator(seed: 11)
    func anywhere() throws -> Coordinate {
      let longitude = Double.random(in: 179...181, using: &random)
      return try point(
        longitude > 180 ? longitude - 360 : longitude, .random(in: -2...2, using: &random))
    }
    for _ in 0..<6 {
      let edits = try (0..<40).map { _ in
        let status = Beacon.Status.allCases.randomElement(using: &random) ?? .active
        let place: BeaconEdit.Change<Coordinate> =
          try Int.random(in: 0..<8, using: &random) == 0 ? .clear : .set(anywhere())
        return try Registration(
          id: beaconID(.random(in: 0..<80, using: &random)),
          edit: BeaconEdit(coordinate: place, status: .set(status)))
      }
      try await client.register(edits)
      try await client.delete(edits[0].id)
      try await OfflineCopy(file: file).sync(with: client, box: box)

      let copy = try OfflineCopy(file: file)
      let expected = try await client.beacons(BeaconFilter(box: box)).all()
      #expect(await copy.beacons() == expected && !expected.isEmpty)
      let part = BeaconFilter(box: BoundingBox("179.7,-1,-179.9,0.5"), status: .planned)
      #expect(try await copy.beacons(part) == client.beacons(part).all())
      let center = try anywhere()
      let nearest = try await client.nearest(
        to: center, withinMeters: 2e5, limit: 7, matching: BeaconFilter(box: box))
      #expect(await copy.nearest(to: center, withinMeters: 2e5, limit: 7) == nearest)
    }
  }

  @Test func saysWhatChangedAndFollowsANewBox() async throws {
    let server = try await TestServer.start()
    try await server.client.register([surveyed(1, 1, 1), surveyed(2, 2, 2), surveyed(3, 9, 9)])
    let (copy, box) = (try OfflineCopy(file: file), BoundingBox("0,0,5,5"))
    #expect(try await copy.sync(with: server.client, box: box).changed == 2)
    try await server.client.register([surveyed(1, 8, 8), surveyed(3, 7, 7)])
    let update = try await copy.sync(with: server.client, box: box)
    #expect(update.changed == 0 && update.removed == 1)
    try await copy.sync(with: server.client, box: BoundingBox("6,6,9,9"))
    #expect(await copy.beacons().map(\.id.minor) == [1, 3])
  }

  @Test func aWaitingSyncReturnsWithTheNextChange() async throws {
    let server = try await TestServer.start()
    let copy = try OfflineCopy(file: file)
    try await copy.sync(with: server.client, box: nil)
    async let update = copy.sync(with: server.client, box: nil, wait: .seconds(60))
    try await eventually {
      try await server.call("GET", "/metrics").text.contains("\nbeacond_waiting_feeds 1\n")
    }
    try await server.client.report([sighting(1)])
    #expect(try await update.changed == 1)
  }

  @Test func aCutOffDownloadResumesButNeverReplacesAWholeCopy() async throws {
    let (first, second) = try await (TestServer.start(), TestServer.start())
    try await first.client.register((0..<1_200).map { try surveyed($0, 1, 1) })
    try await second.client.register((5_000..<6_300).map { try surveyed($0, 2, 2) })

    await #expect(throws: ClientError.self) {
      try await OfflineCopy(file: file).sync(with: failingClient(first), box: nil)
    }
    let copy = try OfflineCopy(file: file)
    #expect(await copy.syncedAt == nil)
    #expect(try await copy.sync(with: first.client, box: nil).changed == 200)

    await #expect(throws: ClientError.self) {
      try await copy.sync(with: failingClient(second), box: nil)
    }
    #expect(try await OfflineCopy(file: file).count == 1_200)
    let update = try await copy.sync(with: second.client, box: nil)
    #expect(update.wasReset && update.removed == 1_200)
    #expect(try await copy.beacons() == second.client.beacons().all())
  }

  @Test func aFileCutShortAnywhereIsSetAsideAndReported() async throws {
    let whole = try Data(contentsOf: Fixture.offlineCopy)
    for length in stride(from: 0, to: whole.count - 1, by: 41) {
      try whole.prefix(length).write(to: file)
      let copy = try OfflineCopy(file: file)
      #expect(try Data(contentsOf: #require(copy.damage).file) == whole.prefix(length))
      #expect(await copy.syncedAt == nil)
    }
  }

  @Test func aLaterVersionsFileIsRefusedAndLeftAlone() throws {
    let later = Data(#"{"version":3,"tiles":[]}"#.utf8)
    try later.write(to: file)
    let error = #expect(throws: StorageError.self) { try OfflineCopy(file: file) }
    #expect(error?.reason.contains("format 3") == true)
    #expect(try Data(contentsOf: file) == later)
  }
}
