import Foundation
import RestMapping
import Testing

/// APIs as they come: odd spellings, odd dates, bad elements and values that are new.
struct ToleranceTests {
  @Test(arguments: [0, 200])
  func snakeCaseReadsAllThatJSONDecoderDoes(padding: Int) throws {
    struct Card: Decodable, Equatable {
      enum CodingKeys: String, CodingKey {
        case addressLine1, last4, nextPageToken, imageUrl, absent
        case tag = "ETag"
        case hidden = "_ownId_"
      }
      let addressLine1: Int?, last4: Int?, nextPageToken: Int?, imageUrl: Int?
      let absent: Int?, tag: Int?, hidden: Int?
    }
    let json =
      "{" + (0..<padding).map { #""k_\#($0)":0,"# }.joined()
      + #""address_line_1":1,"last_4":2,"nextPageToken":3,"IMAGE__URL":4,"ETag":5,"_own_id_":6}"#
    let expected = Card(
      addressLine1: 1, last4: 2, nextPageToken: 3, imageUrl: 4, absent: nil, tag: 5, hidden: 6)
    let decoder = JSONDecoder()
    decoder.keyDecodingStrategy = .convertFromSnakeCase
    #expect(try decoder.decode(Card.self, from: Data(json.utf8)) == expected)
    let cards = try Mapper(keys: .snakeCase).read([Card].self, #"[\#(json),{"last4":7}]"#)
    #expect(cards[0] == expected && cards[1].last4 == 7 && cards[1].tag == nil)
  }

  @Test(
    arguments: [
      (#""20240301""#, "2024-03-01T00:00:00Z"), ("20240301", "2024-03-01T00:00:00Z"),
      (#""20240301100000""#, "2024-03-01T10:00:00Z"),
      (#""20240301T110000+0100""#, "2024-03-01T10:00:00Z"),
      ("1709287200000", "2024-03-01T10:00:00Z"), (#""1709287200000""#, "2024-03-01T10:00:00Z"),
      ("1709287200.5", "2024-03-01T10:00:00.500Z"), ("-315619200", "1960-01-01T00:00:00Z"),
      (#""2024-03-01 10:00:00 +0000""#, "2024-03-01T10:00:00Z"),
      (#""2024-03-01 05:00:00 -05:00""#, "2024-03-01T10:00:00Z"),
      (#""2024-03-01 10:00:00 UTC""#, "2024-03-01T10:00:00Z"),
      (#""2024""#, nil), (#""240301""#, nil), (#""01032024""#, nil), (#""20241301""#, nil),
      ("202403011000", nil), ("1709287200000000", nil), ("1e300", nil), ("true", nil),
      (#""2024-03-01 10:00:00 EST""#, nil), (#""2024-03-01 10:00:0 0""#, nil),
    ] as [(String, String?)])
  func aLenientDateIsRightOrAnError(json: String, expected: String?) {
    #expect((try? Mapper.lenient.read(Date.self, json)).map(ISO8601.string(from:)) == expected)
  }

  @Test func aDeclaredUnitGivesWayOnlyToWhatItCannotMean() throws {
    let mapper = Mapper(coercion: .lenient, dates: .secondsSince1970)
    let dates = try mapper.read([Date].self, #"[5,1709287200000,"20240301"]"#)
    #expect(dates.map(\.timeIntervalSince1970) == [5, 1_709_287_200, 1_709_251_200])
  }

  @Test func theLastInstantIsReadAndCanBeWritten() throws {
    let date = try Mapper().read(Date.self, #""9999-12-31T23:59:59.9999999Z""#)
    #expect(try Mapper().text(date) == #""9999-12-31T23:59:59.999Z""#)
  }

  @Test func aLossyListSaysWhatItLeftOut() throws {
    struct Row: Codable, Equatable { let n: Int }
    struct List: Codable { let rows: Lossy<Row> }
    let json = #"{"rows":[{"n":1},{"n":"x"},null,{},{"n":5}]}"#
    let ours = try Mapper().read(List.self, json)
    #expect(ours.rows.skipped.map(\.path) == ["rows[1].n", "rows[2]", "rows[3].n"])
    #expect(try Mapper().text(ours) == #"{"rows":[{"n":1},{"n":5}]}"#)
    let theirs = try JSONDecoder().decode(List.self, from: Data(json.utf8))
    #expect(theirs.rows == ours.rows && theirs.rows.skipped.count == 3)
    #expect(failure { try Mapper().read(List.self, #"{"rows":1}"#) }.contains("expected an array"))
    let rates = try Mapper().read(Lossy<MappingTests.Rate>.self, #"{"A":1,"B":"x"}"#)
    #expect(try Mapper().text(rates) == #"{"A":1}"# && rates.skipped.map(\.path) == ["B"])
  }

  enum Color: String, FallbackEnum, Codable {
    case red, other
    static let fallback = other
  }

  enum Level: Int, FallbackEnum {
    case unknown, low
    static let fallback = unknown
  }

  enum Note: Polymorphic, Encodable, Equatable {
    struct Text: Codable, Equatable { let text: String }
    case text(Text)
    case other(JSONValue)
    static let variants = Variants<Note>(by: "type", ["text": .case(text)], fallback: .case(other))
  }

  @Test func anUnknownValueIsTheFallback() throws {
    #expect(try Mapper().read([Color].self, #"["red","teal"]"#) == [.red, .other])
    #expect(try JSONDecoder().decode([Level].self, from: Data("[1,9]".utf8)) == [.low, .unknown])
    #expect(failure { try Mapper().read(Color.self, "1") } == "expected a string, found 1")
    let json = #"[{"text":"a","type":"text"},{"type":"poll","votes":2}]"#
    let notes = try Mapper().read([Note].self, json)
    #expect(notes == [.text(.init(text: "a")), .other(["type": "poll", "votes": 2])])
    #expect(try Mapper().text(notes) == json)
  }
}
