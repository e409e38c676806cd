import Foundation
import RestClient
import Testing

struct ClientTests {
  struct Note: Resource, Equatable {
    var id: Int?
    var text = "a"
    static let routes = Routes<Note>("notes/\(\.id)", post: "notes", root: "note")
  }

  struct Problem: Decodable, Error, CustomStringConvertible {
    let reason: String
    var description: String { reason }
  }

  @Test(arguments: [
    ("https://h", "a", "https://h/a"), ("https://h/v1/", "/a/", "https://h/v1/a/"),
    ("HTTPS://h/v1?k=1#x", "a?b=2", "https://h/v1/a?k=1&b=2"), ("https://h/v1", "", "https://h/v1"),
    ("https://h", "//other/x", "https://h/other/x"), ("https://h", "@other", "https://h/@other"),
    ("http://[::1]:8", "100%/é#[", "http://[::1]:8/100%25/%C3%A9%23%5B"),
  ])
  func pathsStayBelowTheBaseURL(base: String, path: String, url: String) async throws {
    let client = Client.scripted(base: base) { HTTPResponse(200, $1.absoluteString) }
    #expect(try await client.send(HTTPRequest(.get, path)).text == url)
  }

  @Test func badRequestsAreNotSent() async {
    let client = Client.scripted { _, _ in HTTPResponse(200) }
    let requests = [
      HTTPRequest(.get, "a/../b"), HTTPRequest(.get, "%2e%2E"), HTTPRequest(.get, "https://other"),
      HTTPRequest(.get, "", headers: ["A": "1\r\nB: 2"]),
      HTTPRequest(.get, "", headers: ["A:": ""]),
      HTTPRequest(HTTPMethod(rawValue: "GET /"), ""), HTTPRequest(.get, "", body: Data([1])),
    ]
    for request in requests {
      #expect(await failure { try await client.send(request) }?.kind == .invalidRequest)
    }
    for base in ["localhost:5984", "file:///a", "http://", "http://h:99999"] {
      var client = client
      client.baseURL = URL(string: base)!
      #expect(
        await failure { try await client.send(HTTPRequest(.get, "")) }?.kind == .invalidRequest)
    }
    #expect(await failure { try await client.get(Note()) }?.kind == .invalidRequest)
  }

  @Test func aSecureRequestIsNotRedirectedToPlainHTTP() async throws {
    let client = Client.scripted { _, url in
      HTTPResponse(url.scheme == "https" ? 301 : 200, "", ["Location": "http://api.test/?k=1"])
    }
    let error = await failure { try await client.perform(HTTPRequest(.get, "")) }
    #expect(error?.reason == "the server answered 301, a redirect to http://api.test/")
  }

  @Test func aResourceKnowsItsRoutes() async throws {
    let calls = Recorder<String>()
    var client = Client.scripted { request, url in
      calls.add(
        "\(request.method) \(url.path) \(String(decoding: request.body ?? Data(), as: UTF8.self))")
      return request.method == .put
        ? HTTPResponse(204) : HTTPResponse(200, #"{"note":{"id":1,"text":"b"}}"#)
    }
    let saved = try await client.post(Note())
    #expect(saved == Note(id: 1, text: "b"))
    #expect(try await client.get(Note(id: 1)) == saved)
    #expect(try await client.put(Note(id: 2)) == Note(id: 2))
    client.bodyType = .form
    try await client.patch(saved)
    try await client.delete(saved)
    #expect(
      calls.all == [
        #"POST /notes {"note":{"text":"a"}}"#, "GET /notes/1 ",
        #"PUT /notes/2 {"note":{"id":2,"text":"a"}}"#,
        "PATCH /notes/1 note%5Bid%5D=1&note%5Btext%5D=b", "DELETE /notes/1 ",
      ])
  }

  @Test func statusErrorsCarryTheResponseAndItsMappedBody() async throws {
    var client = Client.scripted(base: "https://me:secret@api.test") { _, _ in
      HTTPResponse(409, #"{"reason":"taken\n"}"#)
    }
    client.errorBody = Problem.self
    let error = await failure { try await client.get("a", query: ["key": "secret"]) as Int }
    #expect(error?.description == #"GET https://api.test/a: the server answered 409: taken\n"#)
    #expect(
      error?.kind == .status && error?.response?.status == 409 && error?.underlying is Problem)
    #expect(
      try await client.send(Route<Void, Problem>(.get, "a", statuses: [409])).reason == "taken\n")
  }

  @Test func mappingErrorsCarryTheirPath() async {
    let client = Client.scripted { _, _ in HTTPResponse(200, #"{"rows":[{"text":1}]}"#) }
    let error = await failure { try await client.get("a", at: "rows") as [Note] }
    #expect(
      error?.kind == .mapping && error?.mappingPath == "rows[0].text" && error?.response != nil)
  }

  @Test func aCodecAddsAFormat() async throws {
    struct Lines: Codec {
      func json(from body: Data) throws -> Data {
        try Mapper().encode(body.split(separator: 10).map { String(decoding: $0, as: UTF8.self) })
      }
      func body(from json: Data) throws -> Data {
        Data(try Mapper().decode([String].self, from: json).joined(separator: "\n").utf8)
      }
    }
    var client = Client.scripted { request, _ in
      HTTPResponse(
        status: 200, headers: request.headers, body: (request.body ?? Data()) + "\nc".utf8)
    }
    let route = Route<[String], [String]>(.post, "", body: .encoded(as: "text/lines"))
    #expect(await failure { try await client.send(route, []) }?.reason.contains("no codec") == true)
    client.codecs["text/lines"] = Lines()
    #expect(try await client.send(route, ["a", "b"]) == ["a", "b", "c"])
  }

  @Test(arguments: [
    Pagination.linkHeader, .link(at: "meta.next"), .cursor(at: "meta.cursor", parameter: "page"),
    .pageNumber(parameter: "page"), .offset(parameter: "skip"),
  ])
  func pagesAreFetchedInTurn(pagination: Pagination) async throws {
    let client = Client.scripted([.bearer("k")], base: "https://api.test/v1") { request, url in
      let query = Query(encoded: (url.query ?? "")[...]) ?? [:]
      #expect(url.path == "/v1/n" && query["q"] == "x" && request.headers["Authorization"] != nil)
      let page =
        query["skip"].flatMap { Int($0) }.map { ($0 + 1) / 2 + 1 } ?? Int(query["page"] ?? "") ?? 1
      let rows = [[1, 2], [3, 4], [5], []][page - 1]
      guard page < 3 else { return HTTPResponse(200, #"{"rows":\#(rows),"meta":null}"#) }
      let next = "/v1/n?q=x&page=\(page + 1)"
      return HTTPResponse(
        200, #"{"rows":\#(rows),"meta":{"next":"\#(next)","cursor":\#(page + 1)}}"#,
        ["Link": #"</v1/n?a=1,2>; rel="prev", <https://api.test\#(next)>; rel="next last""#])
    }
    let pages = client.pages(of: Int.self, "n", query: ["q": "x"], at: "rows", next: pagination)
    #expect(try await pages.reduce([]) { $0 + [$1] } == [[1, 2], [3, 4], [5]])
  }

  @Test(arguments: ["https://other.test/n", "http://api.test/n", "/n"])
  func pagesNeitherLeaveTheOriginNorLoop(next: String) async {
    let calls = Recorder<URL>()
    let client = Client.scripted { _, url in
      calls.add(url)
      return HTTPResponse(200, "[1]", ["Link": "<\(next)>; rel=next"])
    }
    let error = await failure { try await client.pages(of: Int.self, "n").reduce([], +) }
    #expect(error?.kind == .invalidResponse && calls.all.count == 1)
  }
}
