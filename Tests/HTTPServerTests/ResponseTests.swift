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
    let client = try await server.connect(sending: "GET / HTTP/\(version)\r\nHost: a\r\n\r\n")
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
    let (gate, opener) = AsyncStream.makeStream(of: Void.self)
    let progress = Counter()
    // On one thread, the hoarder's reply is sure to be counted before the next request.
    let limits = Server.Limits.with { $0.unreadReplyBytes = 1 << 20 }
    let server = try Server.start(limits: limits, threads: 1) { request in
      let size = Int(request.target.dropFirst()) ?? 0
      if size > 1 << 20 {
        progress.add()
        for await _ in gate {}
        progress.add()
      } else if request.target == "/open" {
        opener.finish()
        while progress.value < 2 { await Task.yield() }
      }
      return Response(
        headers: ["Limit": Response.pieceBytes.description],
        body: .bytes([UInt8](repeating: 0, count: size)))
    }
    let hoarder = try await server.connect(sending: "GET /9000000 HTTP/1.1\r\nHost: a\r\n\r\n")
    try await eventually { progress.value == 1 }
    // A hoarder is dropped after a second, so these are sent together with what starts it.
    let requests = ["GET /open", "GET /100000", "GET /100", "POST /100000"]
    let client = try await server.connect(
      sending: requests.map { "\($0) HTTP/1.1\r\nHost: a\r\n\r\n" }.joined())
    for (status, limit) in [(200, "16384"), (503, nil), (200, "16384"), (200, "16384")] {
      let reply = try await client.readReply()
      #expect(reply.headers["limit"] == limit)
      #expect(reply.status == status && reply.headers["retry-after"] == (status == 503 ? "1" : nil))
    }
    await hoarder.close()
    try await eventually { try await client.request("GET", "/100000").status == 200 }
    #expect(try await client.request("GET", "/100").headers["limit"] == "524288")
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
    let server = try Server.start(limits: .with { $0.unreadReplyBytes = .max }) { _ in
      Response(body: .bytes(large))
    }
    for _ in 0..<20 { try await server.connect(sending: get).close() }
    #expect(try await server.connect(sending: get).readHead().status == 200)
    await server.stop(grace: .zero)
  }
}
