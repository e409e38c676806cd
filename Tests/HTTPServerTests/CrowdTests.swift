import Foundation
import HTTPServer
import RestRouting
import TestSupport
import Testing

/// One at a time, to stay within the limit on open files.
@Suite(.serialized) struct CrowdTests {
  private func connect(_ count: Int, to server: Server, sending text: String = "") async throws
    -> [RawConnection]
  {
    var clients: [RawConnection] = []
    for _ in 0..<count { clients.append(try await server.connect(sending: text)) }
    return clients
  }

  @Test(arguments: [127, 128, 129, 256])
  func socketsThatAreReadyTogetherAreAllServed(count: Int) async throws {
    let (frozen, thaw) = (Counter(), DispatchSemaphore(value: 0))
    let freeze: @Sendable () -> Void = { thaw.wait() }
    let server = try Server.start(threads: 1) { request in
      if request.target == "/freeze" {
        frozen.add()
        freeze()
      }
      return Response()
    }
    let clients = try await connect(count, to: server, sending: get)
    for client in clients { _ = try await client.readReply() }
    let freezer = try await server.connect(sending: "GET /freeze HTTP/1.1\r\nHost: a\r\n\r\n")
    try await eventually { frozen.value == 1 }
    for client in clients { try await client.send(get) }
    thaw.signal()
    for client in clients + [freezer] { #expect(try await client.readReply().status == 200) }
    await server.stop(grace: .zero)
  }

  @Test func fiveThousandConnectionsAreServed() async throws {
    let server = try Server.start(limits: .with { $0.headerTimeout = .seconds(300) }) { _ in
      Response()
    }
    let clients = try await connect(5_000, to: server)
    for client in clients { try await client.send(get) }
    var served = 0
    for client in clients where try await client.readReply().status == 200 { served += 1 }
    #expect(served == 5_000)
    await server.stop(grace: .zero)
  }

  @Test func aThousandIdleRequestsEndWithTheirClients() async throws {
    let (started, ended) = (Counter(), Counter())
    let idle: @Sendable () async -> Void = {
      started.add()
      try? await Task.sleep(for: .seconds(3_600))
      ended.add()
    }
    let server = try Server.start(limits: .with { $0.halfCloseGrace = .milliseconds(100) }) {
      request in
      if request.method == .post { await idle() }
      return Response(body: request.method == .get ? .stream { _ in await idle() } : .empty)
    }
    let feeds = try await connect(500, to: server, sending: get)
    let polls = try await connect(500, to: server, sending: post())
    for feed in feeds { _ = try await feed.readHead() }
    try await eventually { started.value == 1_000 }
    #expect(try await server.connect().request("PUT", "/").status == 200 && ended.value == 0)
    for client in feeds + polls { await client.close() }
    try await eventually { ended.value == 1_000 }
    await server.stop(grace: .zero)
  }

  @Test(arguments: ["", "GET /feed HTTP/1.1\r\nHost: a\r\n\r\n"])
  func idleConnectionsAndFeedsGiveWayAtTheLimit(opening: String) async throws {
    let server = try Server.start(
      limits: .with {
        ($0.connections, $0.headerTimeout) = (5, .seconds(300))
      }
    ) { request in
      if request.target == "/feed" { try? await Task.sleep(for: .seconds(3_600)) }
      return Response()
    }
    let idle = try await connect(5, to: server, sending: opening)
    #expect(try await server.connect(sending: get).readReply().status == 200)
    for client in idle { await client.close() }
    await server.stop(grace: .zero)
  }

  @Test(arguments: [
    "GET /", "GET / HTTP/1.1\r\nX: ", post("Content-Length: 20000"),
    post("Content-Length: 900000"), post("Transfer-Encoding: chunked") + "fffff\r\n",
  ])
  func aTrickleDoesNotKeepAConnection(opening: String) async throws {
    let brief = Duration.milliseconds(200)
    let server = try Server.start(
      limits: .with { ($0.headerTimeout, $0.bodyTimeout) = (brief, brief) },
      handler: echo(limit: 1 << 20)
    )
    let client = try await server.connect(sending: opening)
    try await eventually(within: .seconds(25)) { (try? await client.send("a")) == nil }
    await server.stop(grace: .zero)
  }

  @Test(arguments: [
    post("Content-Length: 999999999999"), post("Transfer-Encoding: chunked") + "fffffffff\r\n",
  ])
  func anEndlessUnwantedBodyIsCutOff(opening: String) async throws {
    let server = try Server.start(
      limits: .with { $0.drainTimeout = .milliseconds(200) }, handler: echo(limit: 1_000))
    let client = try await server.connect(sending: opening)
    let piece = [UInt8](repeating: 0, count: 10_000)
    try await eventually(within: .seconds(25)) { (try? await client.send(piece)) == nil }
    await server.stop(grace: .zero)
  }
}
