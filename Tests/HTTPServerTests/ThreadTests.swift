import Foundation
import HTTPServer
import TestSupport
import Testing

@Suite struct ThreadTests {
  @Test func connectionsAreSpreadEvenly() async throws {
    let server = try Server.start(threads: 4) { _ in Response(text: "\(pthread_self())") }
    var clients: [RawConnection] = []
    var counts: [String: Int] = [:]
    for _ in 0..<12 {
      let client = try await server.connect(sending: get)
      counts[try await client.readReply().text, default: 0] += 1
      clients.append(client)
    }
    #expect(Array(counts.values) == [3, 3, 3, 3])
    for client in clients { await client.close() }
    await server.stop(grace: .zero)
  }

  @Test func eachThreadHasItsOwnNumber() async throws {
    let (numbering, lend) = AsyncStream<@Sendable () -> Int?>.makeStream()
    let server = try Server.start(threads: 3) { _ in
      let number = await numbering.first { _ in true }
      return Response(text: "\(number?() ?? -1)")
    }
    var clients: [RawConnection] = []
    for number in 0..<3 {
      lend.yield(server.currentThread)
      clients.append(try await server.connect(sending: get))
      #expect(try await clients[number].readReply().text == "\(number)")
    }
    #expect(server.currentThread() == nil)
    for client in clients { await client.close() }
    await server.stop(grace: .zero)
  }

  @Test func theRoomForUnreadRepliesIsTheWholeServers() async throws {
    let (large, limits) = (10 << 20, Server.Limits.with { $0.unreadReplyBytes = 25 << 20 })
    var configuration = Server.Configuration(limits: limits)
    configuration.threads = 16
    let server = try Server(configuration: configuration) { _ in
      Response(body: .bytes([UInt8](repeating: 0, count: large)))
    }
    let alone = try await server.connect(sending: get)
    // Long enough to be taken for a slow reader, and dropped if there were no room.
    try await Task.sleep(for: .seconds(2))
    #expect(try await alone.readReply().body.count == large)

    var hoarders: [RawConnection] = []
    for _ in 0..<2 { hoarders.append(try await server.connect(sending: get)) }
    try await eventually { configuration.gauges.reading.shed[.slowReader] != nil }
    for client in hoarders { await client.close() }
    await server.stop(grace: .zero)
  }

  @Test func offloadedWorkLeavesTheThreadAndItsHandlerComesBack() async throws {
    let server = try Server.start { _ in
      let before = pthread_self()
      let during = await offloaded { pthread_self() }
      return Response(text: "\(during == before) \(pthread_self() == before)")
    }
    #expect(try await server.connect(sending: get).readReply().text == "false true")
    await server.stop(grace: .zero)
  }

  @Test(arguments: [(50, Duration.seconds(3_600), "true"), (.max, .milliseconds(1), "false")])
  func aLullComesOnceOtherWorkIsDoneOrPatienceHasRunOut(
    turns: Int, patience: Duration, isDone: String
  ) async throws {
    let (lulls, lend) = AsyncStream<@Sendable (Duration) async -> Void>.makeStream()
    let server = try Server.start { _ in
      let lull = await lulls.first { _ in true }
      return await withTaskGroup { group in
        group.addTask {
          var left = turns
          while left > 0, !Task.isCancelled {
            await Task.yield()
            left -= 1
          }
          return left == 0
        }
        await lull?(patience)
        group.cancelAll()
        return Response(text: "\(await group.next() == true)")
      }
    }
    lend.yield(server.lull)
    #expect(try await server.connect(sending: get).readReply().text == isDone)
    await server.stop(grace: .zero)
  }

  @Test func aWaitForInputEndsByInputByDeadlineOrWithTheServer() async throws {
    let server = try Server.start { _ in Response() }
    let (wait, pipe) = (server.inputWait, Pipe())
    let socket = pipe.fileHandleForReading.fileDescriptor
    #expect(await wait(socket, .milliseconds(10)) == false)

    async let hasInput = wait(socket, .seconds(3_600))
    try pipe.fileHandleForWriting.write(contentsOf: Data([1]))
    #expect(await hasInput)
    #expect(try pipe.fileHandleForReading.read(upToCount: 1) == Data([1]))

    async let outlasting = wait(socket, .seconds(3_600))
    await server.stop(grace: .zero)
    #expect(await outlasting == false)
    #expect(await wait(socket, .seconds(3_600)) == false)
    withExtendedLifetime(pipe) {}
  }
}
