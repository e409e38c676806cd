import BeaconClient
import Foundation
import TestServer
import TestSupport
import Testing

@Suite struct OutboxTests {
  let home: TemporaryDirectory

  var folder: URL { home["outbox"] }
  var openFile: URL { folder.appending(path: "open.jsonl") }

  init() throws {
    home = try TemporaryDirectory()
  }

  private func names() throws -> [String] {
    try FileManager.default.contentsOfDirectory(atPath: folder.path)
  }

  private func append(_ text: String) throws {
    try (Data(contentsOf: openFile) + text.utf8).write(to: openFile)
  }

  @Test func sightingsWaitOutAnOutageAndKeepTheTimeOfRecording() async throws {
    let server = try await TestServer.start()
    let start = Date()
    for minor in 1...5 {
      let outbox = Outbox(folder: folder)
      try await outbox.record([Sighting(beacon: beaconID(minor), coordinate: point(21, 45))])
      #expect(await outbox.flush(to: server.offlineClient).failure is ClientError)
    }
    let end = Date()
    #expect(try names().count == 2)

    let outbox = Outbox(folder: folder)
    #expect((await outbox.flush(to: BeaconClient(server.url)).failure as? APIError)?.status == 401)
    #expect(try await outbox.count() == 5)
    let delivery = await outbox.flush(to: server.client)
    #expect(delivery.accepted == 5 && delivery.failure == nil)
    #expect(try names().isEmpty)
    let times = try await server.client.beacons().all().compactMap(\.lastSeen)
    #expect(times.count(where: (start - 0.001...end + 0.001).contains) == 5)
  }

  @Test func aRejectedSightingIsReportedAndBlocksNothing() async throws {
    let server = try await TestServer.start()
    var (invalid, future) = (try sighting(2), try sighting(3))
    invalid.accuracy = -1
    future.observedAt = Date(timeIntervalSince1970: 9e9)
    let outbox = Outbox(folder: folder)
    let refused = try await outbox.record([sighting(1), invalid, future, sighting(4)])
    #expect(refused.map(\.sighting) == [invalid])

    let delivery = await outbox.flush(to: server.client)
    #expect(delivery.accepted == 2)
    #expect(delivery.rejected.map(\.sighting) == [future])
    #expect(delivery.rejected.first?.reason.contains("future") == true)
    #expect(try await outbox.count() == 0)
  }

  @Test(arguments: [
    "<html>Sign in to the Wi-Fi</html>",
    #"{"accepted":0,"duplicates":0,"rejected":[],"update_seq":1}"#,
  ])
  func anAnswerThatIsNoReceiptDeletesNothing(answer: String) async throws {
    var client = BeaconClient(home.url)
    client.http.middleware = [
      Intercept { _, _ in HTTPResponse(status: 200, body: Data(answer.utf8)) }
    ]
    let outbox = Outbox(folder: folder)
    try await outbox.record([sighting(1)])
    #expect(await outbox.flush(to: client).failure is ClientError)
    #expect(try await outbox.count() == 1)
  }

  @Test func aDamagedLineIsSetAsideAndTheRestIsSent() async throws {
    let server = try await TestServer.start()
    let outbox = Outbox(folder: folder)
    try await outbox.record([sighting(1)])
    try append(#"{"version":1,"sightings":[{"uu"#)
    try await outbox.record([sighting(2)])
    let before = try Data(contentsOf: openFile)

    let delivery = await outbox.flush(to: server.client)
    #expect(delivery.accepted == 2)
    let problem = try #require(delivery.unreadable.first)
    #expect(problem.reason.contains("line 2"))
    #expect(try Data(contentsOf: problem.file) == before)
    #expect(await outbox.flush(to: server.client).unreadable.isEmpty)
  }

  @Test func aLaterVersionsLineWaitsForIt() async throws {
    let server = try await TestServer.start()
    let outbox = Outbox(folder: folder)
    let later = #"{"version":2,"packed":"AAEC"}"# + "\n"
    try await outbox.record([sighting(1)])
    try append(later)

    for minor in 2...3 {
      try await outbox.record([sighting(minor)])
      let delivery = await outbox.flush(to: server.client)
      let problem = try #require(delivery.unreadable.first)
      #expect(problem.reason.contains("format 2") && delivery.duplicates == 0)
      #expect(try Data(contentsOf: problem.file) == Data(later.utf8))
    }
    #expect(try await server.client.count() == 3)
  }

  @Test func aFullOutboxRefusesMoreAndKeepsWhatItHas() async throws {
    let outbox = Outbox(folder: folder, maxBytes: 1_000)
    try await outbox.record((0..<10).map { try sighting($0) })
    let error = await #expect(throws: StorageError.self) { try await outbox.record([sighting(1)]) }
    #expect(error?.reason.contains("full") == true)
    #expect(try await outbox.count() == 10)
  }

  @Test func outboxesThatShareAFolderLoseNothing() async throws {
    let server = try await TestServer.start()
    try await withThrowingTaskGroup(of: Void.self) { group in
      for worker in 0..<4 {
        group.addTask {
          let outbox = Outbox(folder: folder)
          for number in 0..<30 {
            try await outbox.record([sighting(1, second: 100 * worker + number)])
            guard number % 10 == 9 else { continue }
            let delivery = await outbox.flush(to: server.client)
            #expect(delivery.failure == nil && delivery.unreadable.isEmpty)
          }
        }
      }
      try await group.waitForAll()
    }
    #expect(try await server.client.beacon(beaconID(1)).sightings == 120)
  }

  @Test func keepsFlushingUntilTheServerIsBack() async throws {
    let server = try await TestServer.start()
    let attempts = Counter()
    let client = server.client { request, next in
      guard await attempts.next() > 2 else { throw ClientError(.unreachable, "offline") }
      return try await next(request)
    }
    let outbox = Outbox(folder: folder)
    try await outbox.record([sighting(1)])
    let task = Task { await outbox.keepFlushing(to: client, every: .milliseconds(10)) { _ in } }
    try await eventually { try await server.client.count() == 1 }
    task.cancel()
    await task.value
  }
}
