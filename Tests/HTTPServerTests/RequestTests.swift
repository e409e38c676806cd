import Foundation
import Gzip
import HTTPServer
import RestRouting
import TestSupport
import Testing

@Suite struct RequestTests {
  private func chunked(_ bytes: [UInt8], size: Int = 7_000) -> [UInt8] {
    var encoded: [UInt8] = []
    for start in stride(from: 0, to: bytes.count, by: size) {
      let chunk = bytes[start...].prefix(size)
      encoded += "\(String(chunk.count, radix: 16))\r\n".utf8
      encoded += chunk
      encoded += "\r\n".utf8
    }
    return encoded + "0\r\n\r\n".utf8
  }

  private func sample(_ count: Int) -> [UInt8] {
    var generator = SeededGenerator(seed: 1)
    return (0..<count).map { _ in UInt8(truncatingIfNeeded: generator.next()) }
  }

  @Test func arrivesAsItWasSent() async throws {
    let server = try Server.start {
      Response(text: "\($0.method) \($0.target) \($0.headers["x-a"] ?? "-") \($0.remoteAddress)")
    }
    let client = try await server.connect()
    let crowded = "/?" + String(repeating: "a&", count: 4_000)
    for target in ["/a%2Fb%00c?Key=1&key=%26+", "/100%", "/%zz%0?a=%", crowded] {
      let reply = try await client.request("PATCH", target, headers: ["X-A": "b c "])
      #expect(reply.text == "PATCH \(target) b c 127.0.0.1")
    }
    try await client.send("GET /".utf8 + [0xFF] + " HTTP/1.1\r\nHost: a\r\n\r\n\(get)".utf8)
    #expect(try await client.readReply().text == "GET /%FF - 127.0.0.1")
    #expect(try await client.readReply().text == "GET / - 127.0.0.1")
    await server.stop(grace: .zero)
  }

  /// Later versions of libmicrohttpd answer this before we do, with 501.
  @Test func refusesAnUnknownTransferEncodingAndCloses() async throws {
    let server = try Server.start(handler: echo(limit: 100))
    let client = try await server.connect(sending: post("Transfer-Encoding: gzip"))
    let reply = try await client.readReply()
    #expect(reply.status == (reply.text.hasPrefix("<html>") ? 501 : 400))
    try await client.waitUntilDropped()
    await server.stop(grace: .zero)
  }

  @Test(
    arguments: [
      ("GET /\(String(repeating: "a", count: 100_000)) HTTP/1.1\r\nHost: a\r\n\r\n", 414),
      (post("X: " + String(repeating: "a", count: 100_000)), 431),
      (post("Cookie: " + String(repeating: "a=b;", count: 2_000)), 431),
      (post("Content-Length: x"), 400),
      (post("Content-Length: 1", "Content-Length: 2") + "ab", 400),
      (post("Content-Length: 5", "Transfer-Encoding: chunked") + "0\r\n\r\n", 400),
      (post("Transfer-Encoding: chunked") + "zz\r\n", 400),
    ].enumerated().map { Malformed(number: $0, text: $1.0, status: $1.1) })
  func refusesWhatIsMalformedAndCloses(request: Malformed) async throws {
    let server = try Server.start(handler: echo(limit: 100))
    let client = try await server.connect(sending: request.text)
    #expect(try await client.readReply().status == request.status)
    try await client.waitUntilDropped()
    #expect(try await server.connect(sending: get).readReply().status == 200)
    await server.stop(grace: .zero)
  }

  struct Malformed: CustomTestStringConvertible {
    let number: Int
    let text: String
    let status: Int

    var testDescription: String { "case \(number)" }
  }

  /// The handler is slow to ask, so that the connection is suspended wherever it can be.
  @Test(arguments: [0, 5, 32_768, 32_769, 40_000, 70_000, 400_000], [false, true])
  func bodiesArriveEvenAfterAHalfClose(count: Int, isChunked: Bool) async throws {
    let server = try Server.start(
      limits: .with { $0.halfCloseGrace = .seconds(60) },
      handler: echo(limit: count, after: .milliseconds(30)))
    let body = sample(count)
    let head = post(isChunked ? "Transfer-Encoding: chunked" : "Content-Length: \(count)")
    let client = try await server.connect()
    try await client.send(head.utf8 + (isChunked ? chunked(body) : body))
    await client.halfClose()
    #expect(try await client.readReply().body == body)
    await server.stop(grace: .zero)
  }

  @Test func limitsApplyAfterGunzip() async throws {
    let server = try Server.start(handler: echo(limit: 10_000))
    let exact = Gzip.compress(sample(10_000))
    let tooLarge = Array(BodyError.tooLarge(limit: 10_000).description.utf8)
    let cases: [(String, [UInt8], [UInt8])] = [
      ("gzip", exact, sample(10_000)), ("GZIP", Gzip.compress(sample(10_001)), tooLarge),
      ("gzip", Gzip.compress([UInt8](repeating: 0, count: 8 << 20)), tooLarge),
      ("identity", sample(10_001), tooLarge),
      ("gzip", exact.dropLast(), Array("the gzip data is cut short".utf8)),
      ("br", [1], Array(BodyError.unsupportedEncoding("br").description.utf8)),
    ]
    let client = try await server.connect()
    for (coding, body, expected) in cases {
      let head = post("Transfer-Encoding: chunked", "Content-Encoding: \(coding)")
      try await client.send(head.utf8 + chunked(body))
      #expect(try await client.readReply().body == expected)
    }
    await server.stop(grace: .zero)
  }

  @Test func continuesOnlyWhenTheBodyIsWanted() async throws {
    let server = try Server.start(handler: echo(limit: 2))
    let client = try await server.connect(
      sending: post("Expect: 100-continue", "Content-Length: 2"))
    #expect(try await client.readReply().status == 100)
    try await client.send("hi")
    #expect(try await client.readReply().text == "hi")
    try await client.send(post("Expect: 100-continue", "Content-Length: 3"))
    #expect(try await client.readReply().status == 400)

    let huge = try await server.connect(sending: post("Content-Length: 999999999999"))
    #expect(try await huge.readReply().text == BodyError.tooLarge(limit: 2).description)
    await server.stop(grace: .zero)
  }

  @Test(arguments: [false, true], [false, true])
  func aRefusalReachesAClientThatIsStillSending(isChunked: Bool, readsBody: Bool) async throws {
    let read = echo(limit: 100_000)
    let server = try Server.start { readsBody ? await read($0) : Response(status: 400) }
    let body = [UInt8](repeating: 0, count: 20 << 20)
    let head = post(isChunked ? "Transfer-Encoding: chunked" : "Content-Length: \(body.count)")
    let client = try await server.connect(sending: head)
    try await client.send(isChunked ? chunked(body, size: 1 << 20) : body)
    #expect(try await client.readReply().status == 400)
    await server.stop(grace: .zero)
  }

  @Test func bodiesShareOneBudget() async throws {
    let (holding, release) = (Counter(), Counter())
    let read = echo(limit: 1 << 20)
    let server = try Server.start(limits: .with { $0.bufferedBodyBytes = 100_000 }) { request in
      let response = await read(request)
      guard request.target == "/hold" else { return response }
      holding.add()
      try? await eventually { release.value > 0 }
      return response
    }
    let body = [UInt8](repeating: 0, count: 60_000)
    async let held = server.connect().request("POST", "/hold", body: body)
    try await eventually { holding.value > 0 }
    for (coding, bytes) in [("identity", body), ("gzip", Gzip.compress(body))] {
      let reply = try await server.connect()
        .request("POST", "/", headers: ["Content-Encoding": coding], body: bytes)
      #expect(reply.text == BodyError.overloaded.description)
    }
    let tooMuchOfTheRest = try await server.connect()
      .request("POST", "/", body: Array(body.prefix(35_000)))
    #expect(tooMuchOfTheRest.text == BodyError.overloaded.description)
    #expect(try await server.connect().request("POST", "/", body: [1]).body == [1])
    release.add()
    #expect(try await held.body == body)
    #expect(try await server.connect().request("POST", "/", body: body).body == body)
    await server.stop(grace: .zero)
  }

  @Test func aBodyThatIsCutShortIsNeverDelivered() async throws {
    let interrupted = Counter()
    let server = try Server.start(limits: .with { $0.halfCloseGrace = .zero }) { request in
      do throws(BodyError) { _ = try await request.body(limit: 100) } catch {
        if error == .interrupted { interrupted.add() }
      }
      return Response()
    }
    try await server.connect(sending: post("Content-Length: 10") + "half").close()
    try await eventually { interrupted.value == 1 }
    await server.stop(grace: .zero)
  }
}
