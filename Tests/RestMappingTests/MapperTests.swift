import Foundation
import RestMapping
import Testing

struct MapperTests {
  struct Row: Codable {
    struct Value: Codable { let major: UInt16 }
    let value: Value
  }

  struct Odd: Decodable {
    struct Even: Error, CustomStringConvertible { let description = "the number is even" }

    init(from decoder: any Decoder) throws {
      if try Int(from: decoder).isMultiple(of: 2) { throw Even() }
    }
  }

  @Test(arguments: [
    (
      #"{"major":"7"}"#,
      #"rows[41].value.major: expected a whole number from 0 to 65535, found "7""#
    ),
    (
      #"{"major":65536}"#,
      "rows[41].value.major: expected a whole number from 0 to 65535, found 65536"
    ),
    ("{}", "rows[41].value.major: expected a value, found none"),
    ("[]", "rows[41].value: expected an object, found an array"),
    ("null", "rows[41].value: expected an object, found null"),
  ])
  func errorsGiveTheWholePath(value: String, message: String) {
    let good = String(repeating: #"{"value":{"major":1}},"#, count: 41)
    let json = #"{"n":[[]],"rows":[\#(good){"value":\#(value)},\#(good)7]}"#
    #expect(failure { try Mapper().read([Row].self, json, at: "rows") } == message)
  }

  @Test func aModelsOwnErrorKeepsItsTextAndGainsAPath() {
    let error = #expect(throws: MappingError.self) {
      try Mapper().read([String: [Odd]].self, #"{"a":[1,2]}"#)
    }
    #expect(error?.description == "a[1]: the number is even")
    #expect(error?.underlying is Odd.Even && error?.kind == .invalid)
  }

  @Test func quotedInputIsClippedAndHarmless() {
    let long = String(repeating: "x", count: 9000)
    let message = failure {
      try Mapper().read([String: Int].self, #"{"\u001b\n\#(long)":"\#(long)"}"#)
    }
    #expect(message.count < 200 && message.hasPrefix(#"\u{1B}\nxx"#))
  }

  @Test func modelsCanCatchDecodingErrorsInEveryRow() throws {
    struct Either: Decodable {
      var position: Int?

      init(from decoder: any Decoder) throws {
        do { _ = try String(from: decoder) } catch DecodingError.typeMismatch(_, let context) {
          position = context.codingPath.last?.intValue
        }
      }
    }
    let rows = try Mapper().decode([Either].self, from: Mapper().encode(Array(0..<20_000)))
    #expect(rows.map(\.position) == Array(0..<20_000))
  }

  @Test func valuesAreWrittenPlainly() throws {
    struct Record: Codable, Equatable {
      var z = UUID(uuidString: "B9407F30-F5F8-466E-AFF9-25556B57FE6D")
      var url = URL(string: "https://example.com/a")
      var at = Date(timeIntervalSince1970: 1_772_359_200)
      var ratio: Float = 0.1
      var price = Decimal(string: "19.99")
      var none: Int?
    }
    let json =
      #"{"z":"b9407f30-f5f8-466e-aff9-25556b57fe6d","url":"https://example.com/a","#
      + #""at":"2026-03-01T10:00:00Z","ratio":0.1,"price":19.99}"#
    #expect(try Mapper().text(Record()) == json)
    #expect(try Mapper().read(Record.self, json) == Record())
    #expect(
      failure { try Mapper().encode(["a": [Double.nan]]) } == "a[0]: nan cannot be written as JSON")
    #expect(
      failure { try Mapper().encode(JSONValue.number(JSONNumber(.infinity))) }.contains("cannot"))
  }

  @Test func aValueThatContainsItselfIsRefused() {
    final class Loop: Encodable { var next: Loop? }
    let loop = Loop()
    loop.next = loop
    defer { loop.next = nil }
    #expect(failure { try Mapper().encode(loop) }.contains("nested more than"))
  }

  @Test func subclassesUseTheirSuperEncoder() throws {
    class Base: Codable { var id = 1 }
    final class Derived: Base {
      enum Keys: CodingKey { case extra }

      override init() { super.init() }
      required init(from decoder: any Decoder) throws {
        try super.init(from: decoder.container(keyedBy: Keys.self).superDecoder())
      }

      override func encode(to encoder: any Encoder) throws {
        var container = encoder.container(keyedBy: Keys.self)
        let later = container.superEncoder()
        var list = container.nestedUnkeyedContainer(forKey: .extra)
        try super.encode(to: later)
        try list.encodeNil()
      }
    }
    #expect(try Mapper().text(Derived()) == #"{"super":{"id":1},"extra":[null]}"#)
    #expect(try Mapper().read(Derived.self, #"{"super":{"id":7}}"#).id == 7)
  }

  @Test func lenientCoercionConvertsWhatStrictRefuses() throws {
    func check<T: Decodable & Equatable>(_ json: String, _ value: T) throws {
      #expect(try Mapper.lenient.read(T.self, json) == value)
      #expect(failure { try Mapper().read(T.self, json) }.contains("expected"))
    }
    try check("12.50", "12.50")
    try check("true", "true")
    try check(#"" +007 ""#, 7)
    try check(#""-0.5""#, -0.5)
    try check("true", 1)
    try check(#""YES""#, true)
    try check("0", false)
    try check(#""3/1/2012""#, Date(timeIntervalSince1970: 1_330_560_000))
    try check("86400", Date(timeIntervalSince1970: 86400))
    try check("3", [3])
    for json in [#""7 days""#, #""""#, #""1.5""#, #""[1]""#, #""--1""#, "null"] {
      #expect(failure { try Mapper.lenient.read(Int.self, json) }.hasPrefix("expected"))
    }
    #expect(failure { try Mapper.lenient.read(Date.self, #""27/11/1982""#) }.hasPrefix("expected"))
  }

  @Test func wrappingOneValueCannotRecurseForEver() {
    struct Tree: Decodable {
      init(from decoder: any Decoder) throws {
        _ = try decoder.singleValueContainer().decode([Tree].self)
      }
    }
    #expect(failure { try Mapper.lenient.read(Tree.self, "1") } == "expected an array, found 1")
  }

  @Test func dateStylesReadAndWrite() throws {
    let date = Date(timeIntervalSince1970: 1.5)
    let custom = Mapper.DateStyle.custom(
      parse: { $0 == "then" ? date : nil }, print: { _ in "then" })
    let styles = [
      (.secondsSince1970, "1.5"), (.millisecondsSince1970, "1500"), (custom, "\"then\""),
    ]
    for (style, json) in styles {
      #expect(try Mapper(dates: style).text(date) == json)
      #expect(try Mapper(dates: style).read(Date.self, json) == date)
    }
  }

  @Test func snakeCaseConvertsPropertiesButNotData() throws {
    struct Page: Codable, Equatable {
      enum State: Codable, Equatable { case inReview(dueDay: Int) }
      let rawHTMLText: String, userIDs: [Int], byName: [String: JSONValue], state: State
    }
    let json =
      #"{"raw_html_text":"","user_ids":[1],"by_name":{"aB":{"c_d":1,"eF":2}},"#
      + #""state":{"in_review":{"due_day":3}}}"#
    let mapper = Mapper(keys: .snakeCase)
    #expect(try mapper.text(mapper.read(Page.self, json)) == json)
    #expect(failure { try mapper.read(Page.self, "{}") }.hasPrefix("raw_html_text: "))
  }

  @Test func largeObjectsKeepTheirOrder() throws {
    var object = JSONObject((0..<30_000).map { ("k\($0)", .number(JSONNumber($0))) })
    object["k1"] = nil
    object["k0"] = "first"
    let data = try Mapper().encode(object)
    let read = try Mapper().decode(JSONObject.self, from: data)
    #expect(read.prefix(2).map(\.key) == ["k0", "k2"] && read["k29999"] == 29999 && read == object)
    #expect(try Mapper().decode([String: JSONValue].self, from: data)["k0"] == "first")
    #expect(Set<JSONValue>([["a": 1, "b": 2], ["b": 2, "a": 1]]).count == 1)
  }
}
