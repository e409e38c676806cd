import Foundation
import RestMapping
import Testing

struct MappingTests {
  struct Login: Codable, Mapped, Equatable {
    let code: Int, token: String, name: String?, friendCount: Int, plain: Bool
    static let mapping = Mapping(
      CodingKeys.self,
      [
        .code: "meta.code", .token: "response.token", .name: #"response.user\.name"#,
        .friendCount: "response.friends.@count",
      ])
  }

  struct Rate: Codable, Mapped, Equatable {
    let currency: String, rate: Double
    static let mapping = Mapping(CodingKeys.self, [.currency: "@key", .rate: "@self"])
  }

  enum Shape: Polymorphic, Encodable, Equatable {
    struct Size: Codable, Equatable { let size: Int }
    case circle(Size)
    case square(Size)
    static let variants = Variants<Shape>(by: "kind", ["circle": .case(circle), 4: .case(square)])
  }

  @Test func oneTableServesBothDirections() throws {
    let json =
      #"{"meta":{"code":2},"response":{"token":"t","user.name":"n","friends":[1,2]},"plain":true}"#
    let login = try Mapper().read(Login.self, json)
    #expect(login == Login(code: 2, token: "t", name: "n", friendCount: 2, plain: true))
    #expect(try Mapper().text(login) == json.replacing(#","friends":[1,2]"#, with: ""))
    #expect(
      failure { try Mapper().read([Login].self, "[{}]") }
        == "[0].meta.code: expected a value, found none")
    #expect(
      failure { try Mapper().read(Login.self, #"{"meta":3}"#) }
        == "meta: expected an object, found 3")
  }

  static let order = #"""
    {"@id": "x", "none": [], "items": [
      {"price": 0.1, "tag": "b", "at": "2026-01-01T00:00:00.5Z", "sizes": [1, 2]},
      {"price": 0.2, "tag": "a", "at": "2026-01-01T00:00:00Z", "sizes": [2, 3]},
      {"price": null, "tag": "b"}]}
    """#

  @Test(arguments: [
    ("items.@count", "3"), ("items.price.@count", "2"), ("@count", "3"),
    ("items.@sum.price", "0.3"), ("items.price.@sum", "0.3"), ("items.@avg.price", "0.15"),
    ("items.@min.price", "0.1"), ("items.@max.tag", #""b""#),
    ("items.@max.at", #""2026-01-01T00:00:00.5Z""#), ("items.tag", #"["b","a","b"]"#),
    ("items.@unionOfObjects.tag", #"["b","a","b"]"#),
    ("items.@distinctUnionOfObjects.tag", #"["b","a"]"#),
    ("items.@unionOfArrays.sizes", "[1,2,2,3]"), ("items.@distinctUnionOfArrays.sizes", "[1,2,3]"),
    ("items.@sum.sizes.@count", "4"), ("items.1.sizes.0", "2"), ("items.9", "null"),
    ("none.@sum", "0"), ("none.@avg", "null"), ("none.@max", "null"), ("absent.@count", "null"),
    ("@id", #""x""#),
  ])
  func keyPathsAndOperators(path: String, result: String) throws {
    #expect(try Mapper().text(Mapper().read(JSONValue?.self, Self.order, at: path)) == result)
  }

  @Test(arguments: [
    ("items.@sum.tag", #"items[0].tag: expected a number, found "b""#),
    ("@id.@sum", #"@id: expected an array, found "x""#),
    ("items.@avg.price", "items.@avg: expected a whole number, found 0.15"),
    ("items.@unionOfArrays.tag", #"items[0].tag: expected an array, found "b""#),
    ("rows", "rows: expected a value, found none"),
  ])
  func pathsThatDoNotFitSayWhere(path: String, message: String) {
    #expect(failure { try Mapper().read(Int.self, Self.order, at: path) } == message)
  }

  @Test func keysBecomeProperties() throws {
    let json = #"{"USD":1.5,"CHF":2}"#
    let rates = try Mapper().read([Rate].self, json)
    #expect(rates == [Rate(currency: "USD", rate: 1.5), Rate(currency: "CHF", rate: 2)])
    #expect(try Mapper().text(rates) == json)
    #expect(failure { try Mapper().encode(rates + rates) } == "[2]: expected a key of its own")
    #expect(failure { try Mapper().read([Rate].self, "[1]") }.hasPrefix("[0].@key: "))
  }

  @Test func aFieldChoosesTheCase() throws {
    let json = #"[{"size":1,"kind":"circle"},{"size":2,"kind":4}]"#
    let shapes = try Mapper().read([Shape].self, json)
    #expect(shapes == [.circle(.init(size: 1)), .square(.init(size: 2))])
    #expect(try Mapper().text(shapes) == json)
    #expect(try JSONDecoder().decode([Shape].self, from: JSONEncoder().encode(shapes)) == shapes)
    #expect(
      failure { try Mapper().read([Shape].self, #"[{"kind":"star"}]"#) }
        == #"[0].kind: expected "circle" or 4, found "star""#)
  }
}
