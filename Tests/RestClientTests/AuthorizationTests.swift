import Foundation
import RestClient
import TestSupport
import Testing

struct AuthorizationTests {
  actor Session {
    var token = "old"

    func set(_ token: String) { self.token = token }
  }

  let session = Session()
  let server: LoopbackServer

  var refreshes: Int { server.requests.all.count { $0.target == "/token" } }

  init() throws {
    let arrived = Recorder<Void>()
    server = try LoopbackServer { request in
      if request.target == "/token" { return .answer(200, #""new""#) }
      if request.target == "/together" {
        arrived.add(())
        for _ in 0..<6000 where arrived.all.count < 30 { usleep(10_000) }
      }
      return request.headers["Authorization"] == "Bearer new" && request.target != "/never"
        ? .answer(200, "1") : .answer(401, "no", ["WWW-Authenticate": #"Basic realm="x""#])
    }
  }

  func thirty(_ call: @escaping @Sendable () async throws -> Int) async -> [Int?] {
    await withTaskGroup(of: Int?.self) { group in
      for _ in 0..<30 { group.addTask { try? await call() } }
      return await group.reduce(into: []) { $0.append($1) }
    }
  }

  @Test(.timeLimit(.minutes(1)), arguments: [nil, 0, 1])
  func thirtyRequestsThatMeetA401CauseOneRefresh(placeOfQueue: Int?) async throws {
    let made = Recorder<Client>()
    var middleware: [any Middleware] = [
      .bearer(
        { await session.token },
        refresh: {
          try await session.set(made.all[0].post("token"))
        })
    ]
    if let placeOfQueue { middleware.insert(RequestQueue(limit: 2), at: placeOfQueue) }
    let client = Client(server.url, middleware: [.retry()] + middleware)
    made.add(client)
    let path = placeOfQueue == nil ? "together" : "a"
    #expect(await thirty { try await client.post(path, body: 1) } == Array(repeating: 1, count: 30))
    #expect(refreshes == 1)
  }

  @Test func aFailedRefreshIsSharedAndALaterRequestTriesAgain() async throws {
    let calls = Recorder<Void>()
    let bearer = RefreshingAuthorization.bearer(
      { await session.token },
      refresh: {
        guard calls.add(()) == 0 else { return await session.set("new") }
        throw POSIXError(.EACCES)
      })
    let client = Client(server.url, middleware: [bearer])
    #expect(await thirty { try await client.get("together") } == Array(repeating: nil, count: 30))
    #expect(calls.all.count == 1)
    #expect(try await client.get("a") == 1)
  }

  @Test func aSecond401IsTheAnswer() async throws {
    let bearer = RefreshingAuthorization.bearer(
      { await session.token }, refresh: { await session.set("new") })
    let client = Client(server.url, middleware: [bearer])
    #expect(try await client.send(HTTPRequest(.get, "never")).status == 401)
    #expect(
      server.requests.all.map { $0.headers["Authorization"] } == ["Bearer old", "Bearer new"])
  }

  @Test func cancellingOneRequestLeavesTheRefreshToTheOthers() async throws {
    let (began, mayEnd) = (Recorder<Void>(), Recorder<Void>())
    let bearer = RefreshingAuthorization.bearer(
      { await session.token },
      refresh: {
        began.add(())
        try await eventually { !mayEnd.all.isEmpty }
        await session.set("new")
      })
    let client = Client(server.url, middleware: [bearer])
    let first = Task { try await client.get("a") as Int }
    try await eventually { !began.all.isEmpty }
    let second = Task { try await client.get("a") as Int }
    first.cancel()
    await #expect(throws: CancellationError.self) { try await first.value }
    mayEnd.add(())
    #expect(try await second.value == 1 && began.all.count == 1)
  }

  /// The refresh is no part of any request, and comes last in a queue that they fill.
  @Test(.timeLimit(.minutes(1)))
  func requestsThatWaitForATokenLetItsRefreshThroughTheirQueue() async throws {
    let queue = RequestQueue(limit: 2)
    let (asked, inFlight) = (Recorder<Void>(), Recorder<Int>())
    let bearer = Authorization.bearer {
      asked.add(())
      try await eventually { await session.token == "new" }
      return "new"
    }
    let client = Client.scripted([.retry(), queue, bearer]) { _, _ in
      inFlight.add(1)
      try await Task.sleep(for: .milliseconds(2))
      inFlight.add(-1)
      return HTTPResponse(200, "1")
    }
    async let answers = thirty { try await client.get("a") }
    try await eventually { asked.all.count >= 2 }
    try await session.set(Client(server.url, middleware: [queue]).post("token"))
    #expect(await answers == Array(repeating: 1, count: 30))
    let changes = inFlight.all
    #expect(changes.indices.allSatisfy { changes[...$0].reduce(0, +) <= 2 })
  }

  @Test(.timeLimit(.minutes(1)))
  func aRequestThatMiddlewareMakesRunsInItsTurn() async throws {
    struct Login: Middleware {
      let client: Client

      func send(_ request: HTTPRequest, baseURL: URL, next: Next) async throws -> HTTPResponse {
        var request = request
        request.headers["Authorization"] = "Bearer \(try await client.post("token") as String)"
        return try await next(request)
      }
    }
    let queue = RequestQueue(limit: 1)
    let login = Login(client: Client(server.url, middleware: [queue]))
    #expect(try await Client(server.url, middleware: [queue, login]).get("a") == 1)
  }
}
