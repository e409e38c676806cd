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

  @Test(arguments: [
    HTTPResponse(204), HTTPResponse(200, #"{"items":null}"#), HTTPResponse(200, "null"),
    HTTPResponse(200, "{}"),
  ])
  func aPageWithNothingEndsTheList(last: HTTPResponse) async throws {
    let client = Client.scripted { request, _ in
      request.query["page"] == nil ? HTTPResponse(200, #"{"items":[1],"next":2}"#) : last
    }
    for next in [Pagination.pageNumber(parameter: "page"), .cursor(at: "next", parameter: "page")] {
      #expect(
        try await client.pages(of: Int.self, "", at: "items", next: next).reduce([], +) == [1])
    }
    let alone = client.pages(of: Int.self, "", query: ["page": "2"], at: "items")
    if last.text == "{}" {
      #expect(await failure { try await alone.reduce([], +) }?.mappingPath == "items")
    } else {
      #expect(try await alone.reduce([], +) == [])
    }
  }

  @Test func pagesGiveTheirHeadersAndWhatWasSkipped() async throws {
    let client = Client.scripted { request, _ in
      let skip = request.query["skip"] ?? "0"
      return HTTPResponse(200, ["0": #"[1,"x"]"#, "2": "[3]"][skip] ?? "[]", ["Skip": skip])
    }
    let list = client.pages(of: Int.self, "", next: .offset(parameter: "skip"))
    let pages = try await list.withHeaders(skippingBadItems: true).reduce([]) { $0 + [$1] }
    #expect(pages.map(\.items) == [[1], [3], []] && pages[0].skipped.map(\.path) == ["[1]"])
    #expect(pages.map { $0.headers["Skip"] } == ["0", "2", "3"])
    #expect(
      await failure { try await list.withHeaders().contains { _ in false } }?.kind == .mapping)
  }

  @Test func everyVerbWorksWithNoRoute() async throws {
    let client = Client.scripted { request, url in
      let body = String(decoding: request.body ?? Data(), as: UTF8.self)
      let call = "\(request.method) \(url.path)?\(url.query ?? "") \(body)"
      return HTTPResponse(status: 200, body: try Mapper().encode(call, at: "call"))
    }
    #expect(try await client.post("a", body: Note(), at: "call") == #"POST /a? {"text":"a"}"#)
    #expect(try await client.put("a", query: ["b": "c"], body: 1, at: "call") == "PUT /a?b=c 1")
    #expect(try await client.patch("a", body: [1], at: "call") == "PATCH /a? [1]")
    #expect(try await client.delete("a", at: "call") == "DELETE /a? ")
    #expect(try await client.delete("a").status == 200)
    #expect(await failure { try await client.put("a", body: Double.nan) }?.kind == .invalidRequest)
  }

  @Test func queryValuesMayBeOfAnyKind() {
    enum Order: String, QueryValue { case newest = "new" }
    let (none, some): (Int?, Int?) = (nil, 3)
    let query = Query([
      "n": 2, "x": 0.5, "on": true, "tag": ["a", "b&"], "none": none, "some": some, "nil": nil,
      "at": Date(timeIntervalSince1970: 0), "order": Order.newest, "s": "é",
    ])
    #expect(
      query.encoded
        == "n=2&x=0.5&on=true&tag=a&tag=b%26&some=3&at=1970-01-01T00:00:00Z&order=new&s=%C3%A9")
  }

  @Test(
    arguments: [
      ("ISO-8859-1", [0xE9, 0x80], "é€"), ("\"latin1\"", [0xE9, 0x81], "é\u{81}"),
      ("windows-1251", [0xC4], "Д"), ("iso-8859-2", [0xB3], "ł"), ("Shift_JIS", [0x82, 0xA0], "あ"),
      ("utf-8", [0xC3, 0xA9], "é"), ("unknown", [0xC3, 0xA9], "é"),
    ] as [(String, [UInt8], String)])
  func aDeclaredCharsetIsRead(charset: String, bytes: [UInt8], text: String) async throws {
    let headers: HTTPHeaders = ["Content-Type": "text/plain; Charset=\(charset)"]
    #expect(HTTPResponse(status: 200, headers: headers, body: Data(bytes)).text == text)
    // JSON in UTF-8 is often mislabelled.
    for body in [bytes, Array(text.utf8)] {
      let client = Client.scripted { _, _ in
        HTTPResponse(status: 200, headers: headers, body: Data([0x22] + body + [0x22]))
      }
      #expect(try await client.get("") == text)
    }
  }
}
