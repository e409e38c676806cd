import Foundation
import RestMapping
import Testing

/// Faults that users have reported in other mappers. Those about routes are in `RouteTests`.
struct ReportedBugTests {
  @Test(.bug("https://github.com/RestKit/RestKit/issues/741"))
  func nullIsNilOrAnErrorThatNamesIt() throws {
    struct Loose: Decodable { let n: Int? }
    struct Firm: Decodable { let n: Int }
    #expect(try Mapper().read(Loose.self, #"{"n":null}"#).n == nil)
    #expect(
      failure { try Mapper().read(Firm.self, #"{"n":null}"#) }
        == "n: expected a whole number, found null")
  }

  @Test(.bug("https://github.com/RestKit/RestKit/issues/1651"))
  func nullInsideAPathCountsAsAbsent() throws {
    struct Person: Decodable, Mapped {
      enum CodingKeys: CodingKey { case first }
      static let mapping = Mapping(CodingKeys.self, [.first: "name.first"])
      var first = "unnamed"

      init(from decoder: any Decoder) throws {
        let container = try decoder.container(keyedBy: CodingKeys.self)
        if container.contains(.first) { first = try container.decode(String.self, forKey: .first) }
      }
    }
    #expect(try Mapper().read(Person.self, #"{"name":null}"#).first == "unnamed")
    #expect(try Mapper().read(Person.self, #"{"name":{"first":"a"}}"#).first == "a")
  }

  @Test(.bug("https://github.com/RestKit/RestKit/issues/1683"))
  func millisecondsSurvive() throws {
    let date = try Mapper().read(Date.self, #""2013-11-23T10:12:56.512Z""#)
    #expect(date == Date(timeIntervalSince1970: 1_385_201_576.512))
    #expect(try Mapper().text(date) == #""2013-11-23T10:12:56.512Z""#)
  }

  @Test(.bug("https://github.com/RestKit/RestKit/issues/1641"))
  func aDateWithNoZoneIsInUTC() throws {
    #expect(
      try Mapper().read(Date.self, #""2013-10-19 12:30:00""#).timeIntervalSince1970 == 1_382_185_800
    )
  }

  @Test(.bug("https://github.com/RestKit/RestKit/issues/2200"))
  func aBoolIsNeverWrittenAsANumber() throws {
    #expect(try Mapper.lenient.text(["on": true]) == #"{"on":true}"#)
  }

  @Test(.bug("https://github.com/swiftlang/swift-corelibs-foundation/issues/3752"))
  func snakeCaseRoundTripsAcronyms() throws {
    struct Photo: Codable { let imageURL: String }
    let mapper = Mapper(keys: .snakeCase)
    #expect(try mapper.read(Photo.self, #"{"image_url":"a"}"#).imageURL == "a")
    #expect(try mapper.text(Photo(imageURL: "a")) == #"{"image_url":"a"}"#)
  }

  @Test(.bug("https://github.com/swiftlang/swift-foundation/issues/1604"))
  func aFractionForAnIntIsATypeErrorWithAPath() {
    let error = #expect(throws: MappingError.self) {
      try Mapper().read([String: Int].self, #"{"foo":123.45}"#)
    }
    #expect(
      error?.kind == .mismatch && error?.description == "foo: expected a whole number, found 123.45"
    )
  }
}
