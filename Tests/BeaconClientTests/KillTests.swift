import BeaconClient
import Foundation
import TestServer
import TestSupport
import Testing

/// Real processes that die by SIGKILL in the middle of an outbox's work.
@Suite struct KillTests {
  /// What a doomed process does. It reads this from a file named after its parent.
  struct Plan: Codable {
    enum Death: Codable {
      case whileRecording(afterMicroseconds: UInt32)
      case whileFlushing(afterMicroseconds: UInt32)
      /// The worst moment: the server has committed, and the outbox does not know.
      case onReceipt
    }

    let folder: URL
    let server: URL
    let minor: Int
    let death: Death

    static func file(parent: Int32) -> URL {
      FileManager.default.temporaryDirectory.appending(path: "beacon-test-plan-\(parent).json")
    }

    /// Records sightings without a time, and prints a byte for each that `record` acknowledged.
    func run() async throws {
      let outbox = Outbox(folder: folder)
      let fatal = Intercept { request, next in
        let response = try await next(request)
        if case .onReceipt = death { kill(getpid(), SIGKILL) }
        return response
      }
      let client = BeaconClient(server, key: TestServer.adminKey, middleware: [fatal])
      for number in 0..<100_000 {
        let place = try point(21 + Double(number) / 1e7, 45)
        try await outbox.record([Sighting(beacon: beaconID(minor), coordinate: place)])
        try FileHandle.standardOutput.write(contentsOf: [0x01])
        switch death {
        case .whileRecording(let delay):
          if number == 0 { Self.die(after: delay) }
        case .whileFlushing(let delay):
          _ = await outbox.flush(to: client)
          if number == 0 { Self.die(after: delay) }
        case .onReceipt:
          _ = await outbox.flush(to: client)
        }
      }
    }

    private static func die(after microseconds: UInt32) {
      Thread.detachNewThread {
        usleep(microseconds)
        kill(getpid(), SIGKILL)
      }
    }
  }

  @Test func noSightingIsLostOrCountedTwice() async throws {
    let server = try await TestServer.start()
    let file = Plan.file(parent: getpid())
    defer { try? FileManager.default.removeItem(at: file) }
    var random = SeededGenerator(seed: 4)
    let deaths: [Plan.Death] =
      (0..<6).flatMap { _ in
        [
          .whileRecording(afterMicroseconds: .random(in: 0...20_000, using: &random)),
          .whileFlushing(afterMicroseconds: .random(in: 0...60_000, using: &random)),
        ]
      } + [.onReceipt]

    var acknowledged: [Int] = []
    for (minor, death) in deaths.enumerated() {
      let plan = Plan(folder: server.home["outbox"], server: server.url, minor: minor, death: death)
      try JSONEncoder().encode(plan).write(to: file)
      let result = await #expect(
        processExitsWith: .signal(SIGKILL), observing: [\.standardOutputContent]
      ) {
        let data = try Data(contentsOf: Plan.file(parent: getppid()))
        try await JSONDecoder().decode(Plan.self, from: data).run()
      }
      acknowledged.append(try #require(result).standardOutputContent.count { $0 == 0x01 })
    }

    let outbox = Outbox(folder: server.home["outbox"])
    let delivery = await outbox.flush(to: server.client)
    #expect(delivery.failure == nil && delivery.duplicates > 0)
    #expect(try await outbox.count() == 0)
    for (minor, count) in acknowledged.enumerated() {
      let numbers = try await server.client.sightings(of: beaconID(minor)).all()
        .map { Int((($0.coordinate.longitude - 21) * 1e7).rounded()) }.sorted()
      // The one being recorded at the moment of death may have reached the disk.
      #expect(count > 0 && [Array(0..<count), Array(0...count)].contains(numbers))
      #expect(try await server.client.beacon(beaconID(minor)).sightings == numbers.count)
    }
  }
}
