import Foundation
import Testing

@testable import RestClient

struct MiddlewareTests {
  /// Sends a request to a server that gives these answers in turn; nil is a lost connection.
  func retrying(_ request: HTTPRequest, _ answers: [HTTPResponse?]) async -> (
    status: Int?, waits: [Duration]
  ) {
    let (calls, waits) = (Recorder<Void>(), Recorder<Duration>())
    var retry = Retry.retry(attempts: 4, firstDelay: .seconds(1), maxDelay: .seconds(30))
    retry.sleep = { waits.add($0) }
    let client = Client.scripted([retry]) { _, _ in
      guard let answer = answers[calls.add(())] else { throw POSIXError(.ECONNRESET) }
      return answer
    }
    return (try? await client.send(request).status, waits.all)
  }

  @Test func retriesBackOffAndThenGiveUp() async throws {
    let (status, waits) = await retrying(
      HTTPRequest(.get, ""), [nil, HTTPResponse(503), HTTPResponse(429), HTTPResponse(502)])
    try #require(status == 502 && waits.count == 3)
    for (wait, most) in zip(waits, [Duration.seconds(1), .seconds(2), .seconds(4)]) {
      #expect((most / 2...most).contains(wait))
    }
  }

  @Test func onlyWhatIsSafeAndMayPassIsRepeated() async {
    var post = HTTPRequest(.post, "")
    #expect(await retrying(post, [nil, HTTPResponse(200)]).status == nil)
    #expect(await retrying(post, [HTTPResponse(503), HTTPResponse(200)]).status == 503)
    post.isSafeToRepeat = true
    #expect(await retrying(post, [nil, HTTPResponse(200)]).status == 200)
    #expect(await retrying(post, [HTTPResponse(400), HTTPResponse(200)]).status == 400)
  }

  @Test(
    arguments: [
      ("7", 7), ("Sun, 06 Nov 1994 08:49:57 GMT", 20), ("31", nil), ("9223372036854775807", nil),
    ] as [(String, Int?)])
  func retryAfterIsHonoured(value: String, seconds: Int?) async {
    let busy = HTTPResponse(
      503, "", ["Retry-After": value, "Date": "Sun, 06 Nov 1994 08:49:37 GMT"])
    let (status, waits) = await retrying(HTTPRequest(.get, ""), [busy, HTTPResponse(200)])
    #expect(waits.first == seconds.map { .seconds($0) } && status == (seconds == nil ? 503 : 200))
  }

  @Test func neitherLogsNorErrorsShowCredentials() async throws {
    let lines = Recorder<String>()
    let client = Client.scripted(
      [.bearer { "secret" }, .logging { lines.add($0) }],
      base: "https://me:secret@api.test?k=secret"
    ) { request, _ in
      guard request.method == .get else { throw POSIXError(.ECONNRESET) }
      return HTTPResponse(200, "secret")
    }
    try await client.perform(HTTPRequest(.get, "a?t=secret", query: ["key": "secret"]))
    let error = await failure { try await client.send(HTTPRequest(.post, "b")) }
    #expect(lines.all[0].hasPrefix("GET https://api.test/a?key=…: 200, 6 bytes ("))
    #expect(lines.all[1].hasPrefix("POST https://api.test/b: cannot reach"))
    let shown = "\(lines.all) \(error as Any) \(error?.request as Any)"
    #expect(!shown.contains("secret"))
  }

  @Test func theCacheKeepsWithinItsLimitAndObeysNoStore() async throws {
    let revalidated = Recorder<String>()
    let client = Client.scripted([ResponseCache(maxBytes: 5000)]) { request, _ in
      guard request.headers["If-None-Match"] == nil else {
        revalidated.add(request.path)
        return HTTPResponse(304)
      }
      return HTTPResponse(200, request.path, ["ETag": "1", "Cache-Control": request.path])
    }
    for path in ["a", "b", "a", "c", "a", "b", "no-store", "no-store"] {
      #expect(try await client.perform(HTTPRequest(.get, path)).text == path)
    }
    #expect(revalidated.all == ["a", "a"])
  }

  @Test func anyRefusalThatSaysWhenToReturnIsRetried() async {
    let get = HTTPRequest(.get, "")
    let limited = await retrying(
      get, [HTTPResponse(403, "", ["Retry-After": "7"]), HTTPResponse(200)])
    #expect(limited.status == 200 && limited.waits == [.seconds(7)])
    #expect(await retrying(get, [HTTPResponse(403)]).status == 403)
    #expect(await retrying(get, [HTTPResponse(202, "", ["Retry-After": "7"])]).status == 202)
  }

  @Test func a304BringsTheKeptHeadersUpToDate() async throws {
    let client = Client.scripted([ResponseCache()]) { request, _ in
      request.headers["If-None-Match"] == nil
        ? HTTPResponse(200, "a", ["ETag": "1", "Left": "9", "Link": "b", "Content-Length": "1"])
        : HTTPResponse(304, "", ["left": "8", "Content-Length": "0"])
    }
    try await client.perform(HTTPRequest(.get, ""))
    let response = try await client.perform(HTTPRequest(.get, ""))
    #expect(response.status == 200 && response.text == "a")
    #expect(["Left", "Link", "Content-Length"].map { response.headers[$0] } == ["8", "b", "1"])
  }
}
