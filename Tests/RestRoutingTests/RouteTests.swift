import Foundation
import RestRouting
import Testing

struct RouteTests {
  struct Item: Codable {
    var id: Int? = 3
    var code = "a|b"
  }

  @Test(.bug("https://github.com/RestKit/RestKit/issues/221"))
  func valuesStayInTheirSegment() throws {
    let path: PathTemplate<Item> = "users/\(\.code)/\(\.id).json"
    #expect(try path.path(for: Item()) == "users/a%7Cb/3.json")
    #expect(
      try path.path(for: Item(code: "../x?y#é %")) == "users/..%2Fx%3Fy%23%C3%A9%20%25/3.json")
    for item in [Item(code: ""), Item(code: "."), Item(code: ".."), Item(id: nil)] {
      #expect(throws: RequestError.self) { try path.path(for: item) }
    }
  }

  @Test(.bug("https://github.com/RestKit/RestKit/issues/1192"))
  func aRouteIsReadByItsOwnDescriptionAlone() throws {
    let search = Route<Void, [Item]>(.get, "users/search", response: "hits")
    let byCode = Route<Item, Item>(.get, "users/\(\.code)")
    let response = HTTPResponse(status: 200, body: Data(#"{"hits":[{"code":"x"}]}"#.utf8))
    #expect(
      try byCode.request(for: Item(code: "search"), coding: BodyCoding()).path == "users/search")
    #expect(try search.read(response, BodyCoding()).map(\.code) == ["x"])
    #expect(throws: MappingError.self) { try byCode.read(response, BodyCoding()) }
  }

  @Test func aRouteMakesItsRequest() throws {
    var route = Route<Item, Void>(
      .post, "items", query: { ["q": $0.code] }, body: .encoded(root: "data.item"))
    #expect(try !route.request(for: Item(), coding: BodyCoding()).isSafeToRepeat)
    route.isSafeToRepeat = true
    route.headers["Content-Type"] = "application/vnd.api+json"
    let request = try route.request(for: Item(), coding: BodyCoding())
    #expect(request.body == Data(#"{"data":{"item":{"id":3,"code":"a|b"}}}"#.utf8))
    #expect(request.query == ["q": "a|b"] && request.isSafeToRepeat)
    #expect(request.headers == ["Content-Type": "application/vnd.api+json"])
  }

  @Test func formsNestWithBrackets() throws {
    let value: JSONValue = ["a": ["b": "1+1 &", "on": true], "t": [1, 2], "p": [["n": .null]]]
    let request = try Route<JSONValue, Void>(.post, "", body: .form)
      .request(for: value, coding: BodyCoding())
    let form = "a[b]=1%2B1%20%26&a[on]=true&t[]=1&t[]=2&p[0][n]="
    #expect(request.body == Data(form.replacing("[", with: "%5B").replacing("]", with: "%5D").utf8))
    #expect(request.headers["Content-Type"] == "application/x-www-form-urlencoded")
    #expect(throws: RequestError.self) { try FormCodec().body(from: Data("[1]".utf8)) }
  }

  @Test(
    arguments: [
      ("text/plain; charset=utf-8", #"{"code":"x"}"#, "x"), (nil, #"{"code":"x"}"#, "x"),
      ("Application/GEO+JSON", #"{"code":"x"}"#, "x"), ("text/html", #"{"code":"x"}"#, nil),
      ("application/x-www-form-urlencoded", "code=a+b", "a b"),
    ] as [(String?, String, String?)])
  func theMediaTypeChoosesTheCodec(type: String?, body: String, code: String?) {
    var response = HTTPResponse(status: 200, body: Data(body.utf8))
    response.headers["Content-Type"] = type
    #expect((try? BodyCoding().decode(Item.self, from: response, at: nil))?.code == code)
  }

  @Test func queriesRoundTrip() {
    let query: Query = ["a b": "1+1=2&é", "bbox": "0,-1", "a b": ""]
    #expect(query.encoded == "a%20b=1%2B1%3D2%26%C3%A9&bbox=0,-1&a%20b=")
    #expect(Query(encoded: query.encoded[...]) == query && query["a b"] == "")
    #expect(Query(encoded: "a=%F") == nil && Query(encoded: "a=%FF") == nil)
  }
}
