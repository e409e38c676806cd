import CurlTransport
import Foundation
import RestClient
import TestSupport
import Testing

struct CurlTransportTests {
  let root = HTTPRequest(.get, "")

  func client(of server: LoopbackServer, limit: Int = 1000) -> Client {
    Client(server.url, transport: CurlTransport(maxResponseBytes: limit))
  }

  @Test func requestsAndAnswersArriveWhole() async throws {
    let server = try LoopbackServer {
      $0.line.hasPrefix("HEAD")
        ? .raw("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n")
        : .answer(401, "no", ["WWW-Authenticate": "Basic", "A": "1"])
    }
    let client = client(of: server)
    let put = HTTPRequest(.put, "a b", headers: ["B": "é"], body: Data([0, 1]))
    let response = try await client.send(put)
    #expect(response.status == 401 && response.text == "no" && response.headers["a"] == "1")
    _ = try await client.send(HTTPRequest(.delete, ""))
    _ = await failure { try await client.upload([.field("a", "b")], to: "") }
    #expect(try await client.send(HTTPRequest(.head, "")).status == 200)
    let sent = server.requests.all
    #expect(sent.map { $0.line.dropLast(9) } == ["PUT /a%20b", "DELETE /", "POST /", "HEAD /"])
    #expect(sent[0].body == Data([0, 1]) && sent[0].headers["B"] == "é")
    #expect(sent[0].headers["Content-Type"] == nil && sent[1].body.isEmpty)
    let type = sent[2].headers["Content-Type"] ?? ""
    #expect(try MultipartPart.parse(body: Array(sent[2].body), contentType: type)[0].bytes == [98])
  }

  @Test func aConnectionIsReusedButNeverForAPost() async throws {
    let server = try LoopbackServer { $0.target == "/die" ? .raw("") : .answer(200) }
    let client = client(of: server)
    for _ in 0..<2 { try await client.perform(root) }
    #expect(server.closures.all.isEmpty)
    #expect(await failure { try await client.post("die", body: 1) }?.kind == .unreachable)
    #expect(server.requests.all.count == 3)
  }

  @Test(arguments: ["", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n[1]", "SSH-2.0\r\n"])
  func aBrokenAnswerIsNeverASuccess(bytes: String) async throws {
    let server = try LoopbackServer { _ in .raw(bytes) }
    #expect(await failure { try await client(of: server).send(root) }?.kind == .unreachable)
  }

  @Test func aBodyPastTheLimitIsRefusedWhileItArrives() async throws {
    let server = try LoopbackServer { _ in .trickle }
    let error = await failure { try await client(of: server, limit: 3).send(root) }
    #expect(error?.reason == "the response is larger than 3 bytes")
  }

  @Test func cancellingClosesTheConnection() async throws {
    let server = try LoopbackServer { _ in .silence }
    let client = client(of: server)
    let task = Task { try await client.send(root) }
    try await eventually { server.requests.all.count == 1 }
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
    try await eventually { server.closures.all.count == 1 }
    withExtendedLifetime(client) {}
  }

  /// In a process of its own, where nothing else uses the processor.
  @Test func waitingTakesNoProcessorTime() async {
    await #expect(processExitsWith: .success) {
      let server = try LoopbackServer { _ in .silence }
      var client = Client(server.url, transport: CurlTransport())
      client.timeout = .seconds(3)
      let start = clock()
      #expect(await failure { try await client.delete("") }?.kind == .timedOut)
      #expect(clock() - start < CLOCKS_PER_SEC / 4)
    }
  }
}
