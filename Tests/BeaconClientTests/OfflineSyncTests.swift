import BeaconClient
import Foundation
import TestServer
import TestSupport
import Testing

/// What a sync costs, and what survives one that is cut short.
@Suite struct OfflineSyncTests {
  let home: TemporaryDirectory

  var file: URL { home["beacons.jsonl"] }

  init() throws {
    home = try TemporaryDirectory()
  }

  @Test func aBoxHearsOnlyOfWhatMayHaveBeenInside() async throws {
    let server = try await TestServer.start()
    let (client, box) = (server.client, BoundingBox("0,0,5,5"))
    try await client.register((0..<1_500).map { try surveyed($0, $0 % 500 == 7 ? 1 : 50, 1) })
    try await client.delete(beaconID(0))
    let first = try await client.changes(since: 0, box: box)
    #expect(first.rows.map(\.id.minor) == [7, 507, 1_007] && first.removed.isEmpty && !first.more)

    try await client.register((1..<1_500).map { try surveyed($0, $0 == 507 ? 2 : 60, 1) })
    try await client.register([surveyed(7, 70, 1)])
    try await client.delete(beaconID(1))
    try await client.delete(beaconID(1_007))
    let next = try await client.changes(since: first.updateSeq, epoch: first.epoch, box: box)
    #expect(next.rows.map(\.id.minor) == [507] && next.removed.map(\.minor) == [7, 1_007])
    #expect(!next.more)
  }

  @Test func aFirstSyncOfManyPagesMissesNothingThatChangesMeanwhile() async throws {
    let server = try await TestServer.start()
    try await server.client.register((0..<2_100).map { try surveyed($0, 1, 1) })
    let pages = Counter()
    let meddling = server.client { request, next in
      if await pages.next() == 2 {
        try await server.client.register([
          surveyed(1, 9, 9), surveyed(2, 2, 2), surveyed(2_050, 3, 3),
        ])
      }
      return try await next(request)
    }
    let (copy, box) = (try OfflineCopy(file: file), BoundingBox("0,0,5,5"))
    try await copy.sync(with: meddling, box: box)
    #expect(try await copy.beacons() == server.client.beacons(BeaconFilter(box: box)).all())
    #expect(await copy.count == 2_099)
  }

  @Test func aSyncAppendsWhatChangedAndTheFileStaysBounded() async throws {
    let server = try await TestServer.start()
    try await server.client.register((0..<600).map { try surveyed($0, 1, 1) })
    let copy = try OfflineCopy(file: file)
    try await copy.sync(with: server.client, box: nil)
    let first = try Data(contentsOf: file)
    try await copy.sync(with: server.client, box: nil)
    let idle = try Data(contentsOf: file)
    #expect(idle.starts(with: first))
    #expect(!String(decoding: idle[first.count...], as: UTF8.self).contains(fleetUUID))

    try await server.client.register([surveyed(5, 2, 2)])
    #expect(try await copy.sync(with: server.client, box: nil).changedIDs == [beaconID(5)])
    #expect(try Data(contentsOf: file).count - idle.count < first.count / 100)

    for round in 3..<10 {
      try await server.client.register((0..<600).map { try surveyed($0, Double(round), 1) })
      try await copy.sync(with: server.client, box: nil)
      #expect(try Data(contentsOf: file).count < 4 * first.count)
    }
    #expect(try await OfflineCopy(file: file).beacons() == server.client.beacons().all())
  }

  @Test func aFileCutAnywhereInWhatWasAppendedOpensAndCatchesUp() async throws {
    let server = try await TestServer.start()
    try await server.client.register([surveyed(1, 1, 1), surveyed(2, 1, 1)])
    let copy = try OfflineCopy(file: file)
    try await copy.sync(with: server.client, box: nil)
    let (before, start) = (await copy.beacons(), try Data(contentsOf: file).count)
    try await server.client.register([surveyed(3, 1, 1)])
    try await server.client.delete(beaconID(1))
    try await copy.sync(with: server.client, box: nil)
    let (after, whole) = (await copy.beacons(), try Data(contentsOf: file))

    for length in stride(from: start, to: whole.count, by: 37) {
      try whole.prefix(length).write(to: file)
      let cut = try OfflineCopy(file: file)
      #expect(await [before, after].contains(cut.beacons()) && cut.damage == nil)
      try await cut.sync(with: server.client, box: nil)
      #expect(try await OfflineCopy(file: file).beacons() == after)
    }
    for length in stride(from: 0, to: start, by: 37) {
      try whole.prefix(length).write(to: file)
      #expect(try OfflineCopy(file: file).damage != nil)
    }
  }

  @Test func twoProcessesOnOneFileLeaveItRight() async throws {
    let server = try await TestServer.start()
    try await server.client.register([surveyed(1, 1, 1), surveyed(2, 9, 9)])
    let (near, far) = (BoundingBox("0,0,5,5"), BoundingBox("6,6,10,10"))
    let first = try OfflineCopy(file: file)
    try await first.sync(with: server.client, box: near)
    try await OfflineCopy(file: file).sync(with: server.client, box: far)
    try await server.client.register([surveyed(3, 2, 2)])
    try await first.sync(with: server.client, box: near)
    #expect(try await OfflineCopy(file: file).beacons().map(\.id.minor) == [1, 3])
  }

  @Test func aCopyKeepsItselfInStepAcrossALostNetwork() async throws {
    let server = try await TestServer.start()
    try await server.client.register([surveyed(1, 1, 1)])
    let attempts = Counter()
    let flaky = server.client { request, next in
      guard await attempts.next() != 2 else { throw ClientError(.unreachable, "offline") }
      return try await next(request)
    }
    var updates = try await OfflineCopy.open(file: file).updates(from: flaky, box: nil)
      .makeAsyncIterator()
    #expect(try await updates.next()?.changedIDs == [beaconID(1)])
    try await server.client.delete(beaconID(1))
    #expect(try await updates.next()?.removedIDs == [beaconID(1)])

    let refused = try OfflineCopy(file: home["other"]).updates(from: server.client, venue: "none")
    await #expect(throws: APIError.self) { for try await _ in refused {} }
  }

  /// A process that syncs and compacts for ever, until it is killed.
  struct Plan: Codable {
    let file: URL
    let server: URL
    let microseconds: UInt32

    static func file(parent: Int32) -> URL {
      FileManager.default.temporaryDirectory.appending(path: "beacon-test-sync-\(parent).json")
    }

    func run() async throws {
      let (client, copy) = (
        BeaconClient(server, key: TestServer.adminKey), try OfflineCopy(file: file)
      )
      // The clock starts when a reply arrives, which is when the file is about to be written.
      let replies = Counter()
      var doomed = client
      doomed.http.middleware.append(
        Intercept { request, next in
          let response = try await next(request)
          if await replies.next() == 1 + Int(microseconds % 4) {
            Thread.detachNewThread {
              usleep(microseconds)
              kill(getpid(), SIGKILL)
            }
          }
          return response
        })
      while true {
        let longitude = Double.random(in: 1...2)
        try await client.register((0..<100).map { try surveyed($0, longitude, 1) })
        try await copy.sync(with: doomed, box: nil)
      }
    }
  }

  @Test func aProcessKilledAtAnyMomentLeavesACopyThatIsRight() async throws {
    let server = try await TestServer.start()
    let planFile = Plan.file(parent: getpid())
    defer { try? FileManager.default.removeItem(at: planFile) }
    var random = SeededGenerator(seed: 5)
    for _ in 0..<12 {
      let plan = Plan(
        file: file, server: server.url, microseconds: .random(in: 0...60_000, using: &random))
      try JSONEncoder().encode(plan).write(to: planFile)
      await #expect(processExitsWith: .signal(SIGKILL)) {
        try await JSONDecoder().decode(
          Plan.self, from: Data(contentsOf: Plan.file(parent: getppid()))
        ).run()
      }
      let copy = try OfflineCopy(file: file)
      // Each state of the registry has all of its beacons on one spot.
      let beacons = await copy.beacons()
      #expect(copy.damage == nil && [0, 100].contains(beacons.count))
      #expect(Set(beacons.map(\.coordinate)).count <= 1)
    }
    let copy = try OfflineCopy(file: file)
    try await copy.sync(with: server.client, box: nil)
    #expect(try await copy.beacons() == server.client.beacons().all())
  }
}
