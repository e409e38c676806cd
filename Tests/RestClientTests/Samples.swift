import Foundation
import RestClient
import TestSupport
import Testing

// The samples of docs/client.md and docs/restkit.md, run against a server on a real socket.
// `DocumentationTests` fails if those pages show code that is not in this file.

struct Place: Codable, Identifiable {
  struct Geometry: Codable { let coordinates: [Double] }  // longitude first
  struct Value: Codable { let name: String }
  let id: String, geometry: Geometry, value: Value
}

struct Login: Codable, Mapped {
  let code: Int, token: String, userName: String, friendCount: Int
  static let mapping = Mapping(
    CodingKeys.self,
    [
      .code: "meta.code", .token: "response.token",
      .userName: "response.user.user_name", .friendCount: "response.friends.@count",
    ])
}

struct Rate: Codable, Mapped {  // {"USD": 1.5, "CHF": 2} reads as [Rate]
  let currency: String, rate: Double
  static let mapping = Mapping(CodingKeys.self, [.currency: "@key", .rate: "@self"])
}

enum Pet: Polymorphic, Encodable {
  struct Dog: Codable { let breed: String }
  struct Cat: Codable { let lives: Int }
  case dog(Dog)
  case cat(Cat)
  static let variants = Variants<Pet>(
    by: "type", ["dog": .case(dog), "cat": .case(cat)], skippingOthers: true)
}

struct Feed: Decodable { let pins: Lossy<Place>, mood: Mood }
enum Mood: String, FallbackEnum {
  case calm, other
  static let fallback = other
}

struct Repo: Codable { let name: String }
struct User: Resource {
  let login: String
  static let routes = Routes<User>("users/\(\.login)", post: "users", root: "user")
}
extension Route where Input == Void, Output == [User] {
  static var users: Self { .init(.get, "users", response: "users") }
}
extension Route where Input == User, Output == [Repo] {
  static var repos: Self { .init(.get, "users/\(\.login)/repos") }
}

struct Problem: Decodable, Error, CustomStringConvertible {
  let reason: String
  var description: String { reason }
}

struct RequestID: Middleware {
  func send(_ request: HTTPRequest, baseURL: URL, next: Next) async throws -> HTTPResponse {
    var request = request
    request.headers["X-Request-ID"] = UUID().uuidString
    return try await next(request)
  }
}

struct JSONLines: Codec {
  func json(from body: Data) -> Data {
    Data("[".utf8) + body.split(separator: 0x0A).joined(separator: ",".utf8) + "]".utf8
  }
  func body(from json: Data) throws -> Data {
    Data(try Mapper().decode([JSONValue].self, from: json).map { "\($0)\n" }.joined().utf8)
  }
}

struct Stub: Transport {
  let json: String
  func send(_ request: HTTPRequest, to url: URL) -> HTTPResponse {
    HTTPResponse(status: 200, body: Data(json.utf8))
  }
}

struct Samples {
  static let rows = #"{"rows":[{"id":"a","geometry":{"coordinates":[1,2]},"value":{"name":"x"}}]}"#
  let server: LoopbackServer
  let folder: TemporaryDirectory
  let printed = Recorder<String>()
  var url: URL { server.url }
  var client: Client { Client(url) }
  var lines: [String] { server.requests.all.map { String($0.line.dropLast(9)) } }

  init() throws {
    folder = try TemporaryDirectory()
    server = try LoopbackServer { request in
      switch request.target.prefix(while: { $0 != "?" }) {
      case "/users": .answer(200, #"{"user":{"login":"neo"},"users":[{"login":"neo"}]}"#)
      case "/users/neo": .answer(200, #"{"user":{"login":"neo"}}"#)
      case "/users/neo/repos": .answer(200, #"[{"name":"r"}]"#)
      case "/repos": .answer(201, #"{"repo":{"name":"new"}}"#)
      case "/taken": .answer(409, #"{"reason":"taken"}"#)
      case "/log": .answer(200, "1\n2\n", ["Content-Type": "application/x-ndjson"])
      case "/news": .answer(200, "data: hi\n\n", ["Content-Type": "text/event-stream"])
      default: .answer(200, Self.rows)
      }
    }
  }

  func print(_ values: Any...) { printed.add(values.map { "\($0)" }.joined(separator: " ")) }

  @Test func gettingAList() async throws {
    let places: [Place] = try await Client(url).get(
      "places/_design/main/_spatial/points", query: ["bbox": "0,-10,50,50"], at: "rows")
    #expect(places.map(\.value.name) == ["x"] && places[0].geometry.coordinates == [1, 2])
    #expect(lines == ["GET /places/_design/main/_spatial/points?bbox=0,-10,50,50"])
  }

  @Test func mapping() throws {
    let data = Data(
      #"{"meta":{"code":2},"response":{"token":"t","user":{"user_name":"n"},"friends":[1]}}"#.utf8)
    let mapper = Mapper(coercion: .lenient, keys: .snakeCase, dates: .secondsSince1970)
    let login = try mapper.decode(Login.self, from: data)
    let json = try mapper.encode(login)
    #expect(login.userName == "n" && login.friendCount == 1)
    #expect(json == data.dropLast(16) + "}}".utf8)
    let rates = try mapper.decode([Rate].self, from: Data(#"{"USD": 1.5, "CHF": 2}"#.utf8))
    #expect(rates.map(\.currency) == ["USD", "CHF"])
    let pets = Data(#"[{"type":"fish"},{"type":"cat","lives":9}]"#.utf8)
    #expect(
      try mapper.encode(mapper.decode([Pet].self, from: pets))
        == Data(#"[{"lives":9,"type":"cat"}]"#.utf8))
  }

  @Test func tolerance() throws {
    let feed = try Mapper().decode(Feed.self, from: Data(#"{"pins":[1],"mood":"odd"}"#.utf8))
    #expect(feed.pins.isEmpty && feed.pins.skipped.count == 1 && feed.mood == .other)
  }

  @Test func routes() async throws {
    let me = try await client.post(User(login: "neo"))
    let everyone = try await client.send(.users)
    let repos = try await client.send(.repos, me)
    try await client.delete(me)
    #expect(everyone.map(\.login) == ["neo"] && repos.map(\.name) == ["r"])
    #expect(lines == ["POST /users", "GET /users", "GET /users/neo/repos", "DELETE /users/neo"])
  }

  @Test func aRouteWithABody() async throws {
    let create = Route<Repo, Repo>(
      .post, "repos", query: { _ in ["private": "true"] },
      body: .encoded(as: .form, root: "repo"), response: "repo", statuses: [201])
    let repo = try await client.send(create, Repo(name: "new"))
    #expect(repo.name == "new" && lines == ["POST /repos?private=true"])
    #expect(server.requests.all[0].body == Data("repo%5Bname%5D=new".utf8))
  }

  @Test func callsWithNoRoute() async throws {
    let repo: Repo = try await client.post("repos", body: Repo(name: "new"), at: "repo")
    try await client.delete("repos/new", query: Query(["keep": false, "tag": ["a", "b"]]))
    let response = try await client.send(HTTPRequest(.get, "taken"))
    #expect(repo.name == "new" && lines[1] == "DELETE /repos/new?keep=false&tag=a&tag=b")
    print(response.status, response.isSuccess, response.mediaType?.isJSON == true, response.text)
    #expect(printed.all == [#"409 false false {"reason":"taken"}"#])
  }

  @Test func errors() async throws {
    var client = client
    client.errorBody = Problem.self
    do {
      try await client.perform(HTTPRequest(.put, "taken"))
    } catch let error as ClientError where error.kind == .status {
      print(error.response?.status ?? 0, (error.underlying as? Problem)?.reason ?? error.reason)
    }
    #expect(printed.all == ["409 taken"])
  }

  @Test func middleware() async throws {
    let token = "t"
    let queue = RequestQueue(limit: 2)
    let client = Client(
      url,
      middleware: [.retry(), queue, .bearer { token }, ResponseCache(), .logging { print($0) }])
    try await client.perform(HTTPRequest(.get, ""))
    #expect(printed.all.count == 1)
    var staging = client
    staging.baseURL = url.appending(path: "staging")
    staging.middleware = [.basic(user: "tester", password: "secret"), RequestID()]
    try await staging.perform(HTTPRequest(.get, ""))
    let headers = server.requests.all.map(\.headers)
    #expect(headers.map { $0["Authorization"] } == ["Bearer t", "Basic dGVzdGVyOnNlY3JldA=="])
    #expect(lines.last == "GET /staging" && headers[1]["X-Request-ID"] != nil)
  }

  @Test func refreshing() async throws {
    actor Account {
      var token = "old"
      func refresh() throws { token = "new" }
    }
    let account = Account()
    var client = Client.scripted { request, _ in
      HTTPResponse(request.headers["Authorization"] == "Bearer new" ? 200 : 401)
    }
    client.middleware = [.bearer({ await account.token }, refresh: { try await account.refresh() })]
    #expect(try await client.delete("").status == 200)
  }

  @Test func theQueue() async throws {
    let queue = RequestQueue(suspended: true)
    let client = Client(url, middleware: [queue])
    let network = client.reachability(probing: "health")
    let following = Task { await queue.follow(network) }
    let spinner = Task { for await count in queue.activity { print("busy:", count > 0) } }
    let task = Task { try await client.perform(HTTPRequest(.get, "a")) }
    try await eventually { await queue.waitingCount == 1 && !printed.all.isEmpty }
    await queue.enter(.background)
    await queue.resume()
    #expect(try await task.value.isSuccess && printed.all.first == "busy: false")
    await queue.suspend()
    await queue.cancelAll()
    for task in [following, spinner] { task.cancel() }
  }

  @Test func pages() async throws {
    for try await page in client.pages(of: Place.self, "list", at: "rows", next: .link(at: "next"))
    {
      print(page.count)
    }
    #expect(printed.all == ["1"])
  }

  @Test func filesAndStreams() async throws {
    let (name, photo, file) = ("n", folder["me.jpg"], folder["map.zip"])
    try Data([1]).write(to: photo)
    try await client.upload(
      [.field("name", name), .file("avatar", photo, type: "image/jpeg")],
      to: "upload", background: .requeue, progress: { print($0) })
    try await client.download("map.zip", to: file) { print($0.received, $0.fraction ?? 0) }
    for try await line in try await client.stream(HTTPRequest(.get, "log")).lines { print(line) }
    for try await event in client.events(HTTPRequest(.get, "news")) {
      print(event.type, event.data)
    }
    #expect(lines.first == "POST /upload" && printed.all.contains("1.0"))
    #expect(printed.all.suffix(4) == ["\(Self.rows.count) 1.0", "1", "2", "message hi"])
  }

  @Test func lazyValues() async throws {
    var client = client
    client.mapper.lateMappings = MappingCounter()
    struct Pin: Decodable { let id: String, value: Lazy<Place.Value> }
    let pins: [Pin] = try await client.get("pins", at: "rows")
    let name = try pins[0].value.name  // maps this row, once
    try await pins.prefetch(\.value)  // maps the rest, off the main actor
    #expect(name == "x" && client.mapper.lateMappings?.count == 1)
  }

  @Test func theStore() async throws {
    let places: [Place] = try await client.get("", at: "rows")
    let cache = folder["places.json"]
    let bundledPlaces = [Place(id: "b", geometry: .init(coordinates: []), value: .init(name: ""))]
    let store = try Store<Place>(file: cache, seed: bundledPlaces)
    if let damage = store.damage { print(damage) }
    try await store.merge(places)
    let saved = await store.all
    #expect(saved.map(\.id) == ["b", "a"] && printed.all == [])
  }

  @Test func codecs() async throws {
    var client = client
    client.codecs["application/x-ndjson"] = JSONLines()
    #expect(try await client.get("log") == [1, 2])
    #expect(try JSONLines().body(from: Data("[1,2]".utf8)) == Data("1\n2\n".utf8))
  }

  @Test func stubs() async throws {
    let client = Client(url, transport: Stub(json: #"{"users": []}"#))
    #expect(try await client.send(.users).isEmpty && lines == [])
  }
}
