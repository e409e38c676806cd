import Foundation
import HTTPServer
import RestRouting
import TestSupport
import Testing

@Suite struct ResponseTests {
  @Test func headersCannotInjectLinesOrReframeTheBody() async throws {
    let server = try Server.start { _ in
      let headers: HTTPHeaders = [
        "X-A": "a\r\nEvil: 1\0b", "Evil:x": "1", "X\r\nEvil": "1", "Content-Length": "99",
      ]
      return Response(headers: headers, body: .bytes([1, 2]))
    }
    let reply = try await server.connect(sending: get).readReply()
    #expect(reply.headers["x-a"] == "a  Evil: 1 b" && reply.headers["evil"] == nil)
    #expect(reply.body == [1, 2])
    await server.stop(grace: .zero)
  }

  @Test func someRepliesHaveNoBody() async throws {
    let runs = Counter()
    let server = try Server.start { request in
      guard let status = Int(request.target.dropFirst()) else { return Response(text: "hello") }
      return Response(status: status, body: .stream { _ in runs.add() })
    }
    let client = try await server.connect()
    #expect(try await client.request("HEAD", "/").headers["content-length"] == "5")
    for (asked, given) in [(204, 204), (304, 304), (-1, 500)] {
      #expect(try await client.request("GET", "/\(asked)").status == given)
    }
    #expect(try await client.request("HEAD", "/200").status == 200)
    #expect(try await client.readToEnd().isEmpty)
    await server.stop(grace: .seconds(60))
    #expect(runs.value == 0)
  }

  @Test func eachWriteIsAChunkSentAtOnce() async throws {
    let (lines, feed) = AsyncStream.makeStream(of: [UInt8].self)
    let server = try Server.start { _ in
      Response(
        body: .stream { writer in
          for await line in lines { try await offloaded { try await writer.write(line) } }
        })
    }
    let client = try await server.connect(sending: get)
    #expect(try await client.readHead().status == 200)
    feed.yield([1])
    #expect(try await client.readChunk() == [1])
    for line in [[2], [], [3, 4]] as [[UInt8]] { feed.yield(line) }
    feed.finish()
    for expected in [[2], [3, 4], nil] as [[UInt8]?] {
      #expect(try await client.readChunk() == expected)
    }
    await server.stop(grace: .zero)
  }

  @Test(arguments: ["1.0", "1.1"], [false, true])
  func onlyAWholeStreamLooksWhole(version: String, fails: Bool) async throws {
    let piece = (0..<100_000).map { UInt8($0 % 251) }
    let server = try Server.start { _ in
      Response(
        body: .stream { writer in
          for _ in 0..<5 { try await writer.write(piece) }
          if fails { throw CancellationError() }
        })
    }
    let client = try await server.connect(sending: "GET / HTTP/\(version)\r\n\r\n")
    let body = try? await client.readReply().body
    #expect(body == (fails ? nil : Array(repeatElement(piece, count: 5).joined())))
    await server.stop(grace: .zero)
  }

  @Test func aReaderThatNeverReadsHoldsBackItsStreamAndIsDropped() async throws {
    let (written, ended) = (Counter(), Counter())
    let server = try Server.start(limits: .with { $0.idleTimeout = .seconds(2) }) { _ in
      Response(
        body: .stream { writer in
          defer { ended.add() }
          while true {
            try await writer.write([UInt8](repeating: 0, count: 100_000))
            written.add()
          }
        })
    }
    let client = try await server.connect(sending: get)
    try await eventually { ended.value == 1 }
    #expect(written.value < 500, "no more than the kernel's buffers hold")
    await client.close()
    await server.stop(grace: .zero)
  }

  @Test(arguments: [false, true])
  func unreadRepliesAreHeldToABudget(isStreamed: Bool) async throws {
    let large = [UInt8](repeating: 0, count: 32 << 20)
    let configuration = Server.Configuration(
      limits: .with { ($0.unreadReplyBytes, $0.idleTimeout) = (1 << 20, .seconds(300)) })
    let server = try Server(configuration: configuration) { _ in
      Response(body: isStreamed ? .stream { try await $0.write(large) } : .bytes(large))
    }
    let client = try await server.connect(sending: get)
    try await eventually { (try? await client.send(" ")) == nil }
    try await eventually { configuration.gauges.reading.unreadReplyBytes == 0 }
    #expect(configuration.gauges.reading.shed[.slowReader] != nil)
    await server.stop(grace: .zero)
  }

  @Test func onlyLargeRepliesToGetAreRefusedForWantOfRoom() async throws {
    let server = try Server.start(limits: .with { $0.unreadReplyBytes = 1 << 20 }) { request in
      Response(body: .bytes([UInt8](repeating: 0, count: Int(request.target.dropFirst()) ?? 0)))
    }
    let client = try await server.connect()
    var hoarders: [RawConnection] = []
    // A hoarder is soon dropped, so the refusals on both sides show that there was no room between.
    try await eventually {
      hoarders.append(try await server.connect(sending: "GET /9000000 HTTP/1.1\r\n\r\n"))
      let before = try await client.request("GET", "/100000")
      #expect(try await client.request("GET", "/100").status == 200)
      #expect(try await client.request("POST", "/100000").status == 200)
      let after = try await client.request("GET", "/100000")
      return before.status == 503 && after.headers["retry-after"] == "1"
    }
    try await eventually { try await client.request("GET", "/100000").status == 200 }
    await server.stop(grace: .zero)
  }

  @Test func aQuietStreamGivesBackItsRoom() async throws {
    let server = try Server.start(limits: .with { $0.unreadReplyBytes = 15_000 }) { _ in
      Response(
        body: .stream { writer in
          try await writer.write([UInt8](repeating: 0, count: 10_000))
          try await Task.sleep(for: .seconds(3_600))
        })
    }
    let feed = try await server.connect(sending: get)
    #expect(try await feed.readHead().status == 200)
    try await eventually { try await server.connect(sending: get).readHead().status == 200 }
    await feed.close()
    await server.stop(grace: .zero)
  }

  @Test func writingToAClientThatLeftRaisesNoSignal() async throws {
    let large = [UInt8](repeating: 0, count: 16 << 20)
    let server = try Server.start { _ in Response(body: .bytes(large)) }
    for _ in 0..<20 { try await server.connect(sending: get).close() }
    #expect(try await server.connect(sending: get).readHead().status == 200)
    await server.stop(grace: .zero)
  }
}
