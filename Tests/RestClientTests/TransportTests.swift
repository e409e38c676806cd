import Foundation
import RestClient
import TestSupport
import Testing

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// The ways that `URLSession` goes wrong, each on a real socket.
struct TransportTests {
  let root = HTTPRequest(.get, "")

  @Test(arguments: [#"Basic realm="x""#, #"Digest realm="x", nonce="1""#, "Bearer"])
  func aChallengeIsAnAnswerLikeAnyOther(challenge: String) async throws {
    let server = try LoopbackServer { _ in .answer(401, "no", ["WWW-Authenticate": challenge]) }
    let client = Client(server.url, middleware: [.basic(user: "a", password: "é:")])
    let response = try await client.send(root)
    #expect(response.status == 401 && response.text == "no")
    #expect(server.requests.all.map { $0.headers["Authorization"] } == ["Basic YTrDqTo="])
  }

  @Test(arguments: [301, 302, 303, 307, 308])
  func noCredentialFollowsARedirectToAnotherOrigin(status: Int) async throws {
    let other = try LoopbackServer { _ in .answer(200, "there") }
    let server = try LoopbackServer { [url = other.url] request in
      .answer(status, "moved", ["Location": request.target == "/a/b" ? "\(url)/c" : "b"])
    }
    var client = Client(server.url, middleware: [.bearer("secret")])
    client.headers["X-API-Key"] = "secret"
    client.headers["Cookie"] = "secret"
    #expect(
      try await client.send(HTTPRequest(.get, "a/x", query: ["key": "secret"])).text == "there")
    #expect(
      server.requests.all.map { $0.headers["Authorization"] } == ["Bearer secret", "Bearer secret"])

    let post = try await client.send(HTTPRequest(.post, "a/b", body: Data("secret".utf8)))
    #expect(post.status == (status == 302 || status == 303 ? 200 : status))
    #expect(other.requests.all.allSatisfy { $0.body.isEmpty && !"\($0)".contains("secret") })
  }

  @Test func aRedirectWithinTheOriginKeepsTheBody() async throws {
    let server = try LoopbackServer {
      $0.target == "/new" ? .answer(201) : .answer(308, "", ["Location": "/new"])
    }
    try await Client(server.url).perform(HTTPRequest(.put, "old", body: Data("1".utf8)))
    #expect(server.requests.all.last?.line == "PUT /new HTTP/1.1")
    #expect(server.requests.all.last?.body == Data("1".utf8))
  }

  @Test func redirectsEnd() async throws {
    let server = try LoopbackServer { request in
      let targets = ["/loop": "/loop", "/file": "file:///nothing", "/broken": "http://[/"]
      return .answer(302, "", targets[request.target].map { ["Location": $0] } ?? [:])
    }
    let client = Client(server.url)
    #expect(
      await failure { try await client.send(HTTPRequest(.get, "loop")) }?.kind == .invalidResponse)
    for path in ["file", "broken", "nowhere"] {
      #expect(try await client.send(HTTPRequest(.get, path)).status == 302)
    }
  }

  @Test(arguments: [true, false])
  func theDeadlineIsKeptWhetherTheServerIsSlowOrSilent(trickles: Bool) async throws {
    let server = try LoopbackServer { _ in trickles ? .trickle : .silence }
    var request = root
    request.timeout = .milliseconds(500)
    let start = ContinuousClock.now
    let error = await failure { try await Client(server.url).send(request) }
    #expect(error?.kind == .timedOut && error?.reason == "no answer within 500 ms")
    #expect(.now - start >= .milliseconds(500))
    try await eventually { server.closures.all.count >= server.requests.all.count }
  }

  @Test func cancellingClosesTheConnection() async throws {
    let server = try LoopbackServer { _ in .silence }
    let task = Task { try await Client(server.url).send(root) }
    try await eventually { server.requests.all.count == 1 }
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
    try await eventually { server.closures.all.count == 1 }
  }

  @Test func cancellingAtAnyMomentIsSafe() async throws {
    let server = try LoopbackServer { request in
      request.target == "/"
        ? .answer(307, "", ["Location": "/next"])
        : .answer(401, "no", ["WWW-Authenticate": #"Basic realm="x""#])
    }
    for round in 0..<150 {
      let task = Task { try await Client(server.url).send(root).status }
      try await Task.sleep(for: .microseconds(round * 25))
      task.cancel()
      do { #expect(try await task.value == 401) } catch is CancellationError {}
    }
  }

  @Test func aBodyPastTheLimitIsRefusedWhileItArrives() async throws {
    let server = try LoopbackServer { _ in .trickle }
    let client = Client(server.url, transport: URLSessionTransport(maxResponseBytes: 3))
    #expect(
      await failure { try await client.send(root) }?.reason == "the response is larger than 3 bytes"
    )
  }

  @Test(arguments: ["", "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n[1]", "SSH-2.0\r\n"])
  func aBrokenAnswerIsNeverASuccess(bytes: String) async throws {
    let server = try LoopbackServer { _ in .raw(bytes) }
    #expect(await failure { try await Client(server.url).send(root) }?.kind == .unreachable)
  }

  @Test func aClosedPortIsUnreachable() async throws {
    let (socket, url) = try LoopbackServer.bindPort()
    defer { close(socket) }
    let error = await failure {
      try await Client(url).send(HTTPRequest(.get, "a", query: ["key": "s"]))
    }
    #expect(error?.description.hasPrefix("GET \(url)/a: cannot reach the server: ") == true)
  }

  @Test func aReusedConnectionThatDiesUnderABodyDoesNotStopTheSession() async throws {
    let server = try LoopbackServer { $0.target == "/die" ? .raw("") : .answer(200) }
    let client = Client(server.url, transport: URLSessionTransport(configuration: .ephemeral))
    try await client.perform(root)
    let put = HTTPRequest(.put, "die", body: Data("1".utf8))
    #expect(await failure { try await client.send(put) }?.kind == .unreachable)
    try await client.perform(root)
  }

  @Test(arguments: ["a file", "bytes", ""])
  func aConnectionThatDiesNeverRepeatsAPost(body: String) async throws {
    let server = try LoopbackServer { $0.target == "/die" ? .raw("") : .answer(200) }
    let client = Client(server.url, transport: URLSessionTransport(configuration: .ephemeral))
    try await client.perform(root)
    try await client.perform(HTTPRequest(.post, ""))
    let error = await failure {
      body == "a file"
        ? try await client.upload([.field("a", "b")], to: "die")
        : try await client.send(HTTPRequest(.post, "die", body: Data(body.utf8)))
    }
    #expect(error?.kind == .unreachable && server.requests.all.count == 3)
    #expect(server.requests.all.last?.headers["Connection"] == "close")
  }

  @Test(arguments: [
    "HTTP/1.1 200 \r\n", "HTTP/1.0 200 OK\r\n", "HTTP/1.1 200 OK\r\nEmpty:\r\nName: é\r\n",
    "HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\nHTTP/1.1 200 OK\r\n",
  ])
  func unusualButValidHeadsAreRead(head: String) async throws {
    let server = try LoopbackServer { _ in .raw(head + "Content-Length: 3\r\n\r\n[1]") }
    #expect(try await Client(server.url).get("") == [1])
  }

  @Test func aPasswordInTheBaseURLStaysOnItsOrigin() async throws {
    let other = try LoopbackServer { _ in .answer(200) }
    let server = try LoopbackServer { [port = other.url.port ?? 0] _ in
      .answer(302, "", ["Location": "//127.0.0.1:\(port)/a"])
    }
    let url = try #require(URL(string: "http://me:secret@127.0.0.1:\(server.url.port ?? 0)"))
    try await Client(url).perform(root)
    #expect(other.requests.all.map { $0.headers["Authorization"] } == [nil])
  }

  @Test func aSessionsOwnHeadersAreRefusedSinceTheyWouldFollowAnyRedirect() async throws {
    let server = try LoopbackServer { _ in .answer(200) }
    let configuration = URLSessionConfiguration.ephemeral
    configuration.httpAdditionalHeaders = ["X-API-Key": "secret"]
    let client = Client(server.url, transport: URLSessionTransport(configuration: configuration))
    #expect(
      await failure { try await client.send(root) }?.reason.contains("Client.headers") == true)
    #expect(server.requests.all.isEmpty)
  }

  @Test func urlsAreSentAsMeantAndNoCookieComesBack() async throws {
    let server = try LoopbackServer { _ in .answer(200, "", ["Set-Cookie": "a=b"]) }
    let client = Client(server.url.appending(path: "api"))
    try await client.perform(HTTPRequest(.get, "/a%2Fb/c d", query: ["q": "1+1 é"]))
    try await client.perform(HTTPRequest(.delete, "x"))
    #expect(server.requests.all.map(\.target) == ["/api/a%2Fb/c%20d?q=1%2B1%20%C3%A9", "/api/x"])
    #expect(server.requests.all[1].headers["Cookie"] == nil)
  }

  @Test func anUnchangedAnswerIsRevalidated() async throws {
    let server = try LoopbackServer {
      $0.headers["If-None-Match"] == "\"1\"" ? .answer(304) : .answer(200, "[7]", ["ETag": "\"1\""])
    }
    let client = Client(server.url, middleware: [ResponseCache()])
    for _ in 0..<2 { #expect(try await client.get("a") == [7]) }
    #expect(server.requests.all.map { $0.headers["If-None-Match"] } == [nil, "\"1\""])
  }

  @Test func aLargeFileIsStreamedWithItsLengthAndProgress() async throws {
    let folder = try TemporaryDirectory()
    let photo = Data(repeating: 7, count: 5_000_000)
    try photo.write(to: folder["p.jpg"])
    let server = try LoopbackServer { _ in .answer(201) }
    let progress = Recorder<Double>()
    let body: Multipart = [.field("name", "n"), .file("photo", folder["p.jpg"])]
    try await Client(server.url).upload(body, to: "up") { progress.add($0) }
    let request = try #require(server.requests.all.first)
    let parts = try MultipartPart.parse(
      body: Array(request.body), contentType: request.headers["Content-Type"] ?? "")
    #expect(try request.headers["Content-Length"] == String(body.contentLength))
    #expect(Data(parts[1].bytes) == photo)
    #expect(
      progress.all.count > 2 && progress.all == progress.all.sorted() && progress.all.last == 1)

    for (file, cause) in [(folder["gone"], "No such file"), (folder.url, "not a regular file")] {
      let error = await failure { try await Client(server.url).upload([.file("a", file)], to: "") }
      #expect(error?.kind == .invalidRequest)
      #expect(error?.reason.hasPrefix("cannot read \(file.path): \(cause)") == true)
    }
  }

  @Test func probesReportEachChangeOnce() async throws {
    let isUp = Recorder<Bool>()
    let server = try LoopbackServer { _ in isUp.all.last == true ? .answer(503) : .raw("") }
    let client = Client(server.url, middleware: [RequestQueue(suspended: true)])
    var states = client.reachability(every: .milliseconds(5)).makeAsyncIterator()
    #expect(await states.next() == .offline)
    isUp.add(true)
    #expect(await states.next() == .online)
    isUp.add(false)
    #expect(await states.next() == .offline)
  }
}
