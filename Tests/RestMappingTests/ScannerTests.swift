import Foundation
import RestMapping
import Testing

struct ScannerTests {
  @Test(arguments: [
    ("", "expected a value, found the end of the text at line 1, column 1"),
    ("{\n \"é\": tru }", "expected a value, found 't' at line 2, column 7"),
    ("[1,]", "expected a value, found ']'"), ("{\"a\":1,}", "expected a key in double quotes"),
    ("[1 2]", "expected ',' or ']', found '2'"), ("[1}", "expected ',' or ']', found '}'"),
    ("{\"a\" 1}", "expected ':'"), ("01", "expected the end of the text, found '1'"),
    ("1.", "expected a digit"), ("-", "expected a digit"), ("1e+", "expected a digit"),
    (".5", "expected a value"), ("NaN", "expected a value"), ("{} {}", "the end of the text"),
    ("[]\0", "found byte 0"), ("\"a\nb\"", "expected a closing quote, found byte 10"),
    (#""\x""#, "broken escape"), (#""\u12""#, "broken escape"), (#""\ud800""#, "surrogate"),
    (#""\udc00""#, "surrogate"), (#""\ud800\u0041""#, "surrogate"), ("<html>", "found '<'"),
  ])
  func brokenTextNamesItsFault(text: String, message: String) {
    #expect(failure { try JSONNode(parsing: Array(text.utf8)) }.contains(message))
  }

  @Test func plainNumbersAreThoseOfJSONWithNoBlankOrExponent() {
    var texts = [""]
    for _ in 0..<5 { texts = [""] + texts.flatMap { text in "-07.,e :".map { text + [$0] } } }
    texts += ["-122.4194155,37.77492950000001", "0.1234567:", String(repeating: "9", count: 400)]
    let wrong = texts.flatMap { ["\($0),1,2,3", "1,\($0),2", "1,2,3,\($0)"] }.filter { text in
      let list = try? JSONNode(parsing: Array("[\(text)]".utf8))
      let numbers = list?.elements.compactMap(\.double) ?? []
      let isPlain = list?.count == 4 && numbers.count == 4 && !text.contains(where: "e ".contains)
      return SIMD4<Double>(plainNumbers: text) != (isPlain ? SIMD4(numbers) : nil)
    }
    #expect(wrong == [])
  }

  @Test func onlyUTF8IsAccepted() {
    let edges: [UInt8] = [0x41, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0]
    var wrong: [[UInt8]] = []
    for lead in UInt8(0x80)...0xFF {
      for second in edges {
        for tail in [[], [0x80], [0x80, 0xBF], [0x41, 0x80]] as [[UInt8]] {
          let bytes = [lead, second] + tail
          let isValid = String(decoding: bytes, as: UTF8.self).utf8.elementsEqual(bytes)
          let isAccepted = (try? JSONNode(parsing: [0x22] + bytes + [0x22])) != nil
          if isValid != isAccepted { wrong.append(bytes) }
        }
      }
    }
    #expect(wrong == [])
    for encoding in [String.Encoding.utf16, .utf16BigEndian, .utf16LittleEndian] {
      #expect(failure { try JSONNode(parsing: "[1]".data(using: encoding)!) }.contains("UTF-16"))
    }
  }

  @Test func depthHasALimit() throws {
    func nested(_ depth: Int) -> String {
      String(repeating: "[", count: depth) + String(repeating: "]", count: depth)
    }
    #expect(try JSONNode(parsing: Array(nested(64).utf8)).count == 1)
    let error = #expect(throws: MappingError.self) { try JSONNode(parsing: Array(nested(65).utf8)) }
    #expect(error?.kind == .tooDeep)
    #expect(try Mapper().text(Mapper().read(JSONValue.self, nested(128))) == nested(128))
    #expect(failure { try Mapper().read(JSONValue.self, nested(500_000)) }.contains("128 levels"))
  }

  @Test func nodesReadTheirSource() throws {
    let text = "\u{FEFF}" + #" { "a" : 1, "b\u0041" : [ true, null, "x \" y", {} ], "a" : 2.50 } "#
    let node = try JSONNode(parsing: Array(text.utf8))
    #expect(node.members.map(\.key) == ["a", "bA", "a"])
    var named: [(Int, JSONValue)] = []
    node.forEachMember(named: MemberNames(["b", "bA", "a"])) { named.append(($0, $1.value)) }
    #expect(named.map(\.0) == [2, 1, 2] && named.map(\.1) == node.members.map(\.value.value))
    #expect(node["a"]?.double == 2.5 && node["a"]?.int == nil && node["a"]?.byteCount == 4)
    #expect(node["bA"]?.elements.map(\.kind) == [.bool, .null, .string, .object])
    #expect(node["none"] == nil && node["bA"]?["a"] == nil && node.elements.map(\.kind) == [])
    var compact: [UInt8] = []
    node.appendCompact(to: &compact)
    #expect(compact == Array(#"{"a":1,"b\u0041":[true,null,"x \" y",{}],"a":2.50}"#.utf8))
    #expect(node.value.description == #"{"a":2.50,"bA":[true,null,"x \" y",{}]}"#)
  }

  @Test(
    arguments: [
      ("1.0", 1), ("1e2", 100), ("-1200E-2", -12), ("0e99999999999", 0), ("-0", 0),
      ("9223372036854775807", .max), ("-9223372036854775808.0", .min), ("0.05e2", 5),
      ("9223372036854775808", nil), ("1.5", nil), ("1e400", nil), ("1e-400", nil),
      ("1.0000000000000000000001", nil), ("1e99999999999999999999", nil), ("1e2147483647", nil),
    ] as [(String, Int?)])
  func wholeNumbersAreExact(text: String, value: Int?) throws {
    #expect(try JSONNode(parsing: Array(text.utf8)).int == value)
  }

  @Test func hugeNumbersAreErrorsOrKeptAsText() throws {
    for text in ["1e999", "-1e99999999999999999999", String(repeating: "9", count: 50_000)] {
      let types: [any Decodable.Type] = [
        Int.self, UInt8.self, Double.self, Float.self, Decimal.self,
      ]
      for type in types {
        let message = failure { try Mapper.lenient.read(type, text) }
        #expect(message.hasPrefix("expected") && message.count < 200)
      }
      #expect(try Mapper().text(Mapper().read(JSONValue.self, text)) == text)
    }
    #expect(failure { try Mapper().read(Decimal.self, "1e-9223372036854775808") } != "")
  }

  @Test func theWriterEscapesAndShortens() {
    var writer = JSONWriter()
    writer.array([5.0, -0.0, 0.1, 1e21, 1e-7, .nan]) { $0.number($1) }
    writer.array([0, .min]) { (writer, value: Int) in writer.number(value) }
    writer.string("a/\"\\\n\u{1}\u{1F}é")
    writer.date(Date(timeIntervalSince1970: 0.5))
    #expect(
      String(decoding: writer.bytes, as: UTF8.self)
        == #"[5,-0,0.1,1e+21,1e-07,null][0,-9223372036854775808]"a/\"\\\n\u0001\u001fé""#
        + #""1970-01-01T00:00:00.500Z""#)
  }

  @Test(
    arguments: [
      ("2026-03-01", "2026-03-01T00:00:00Z"), ("2026-03-01 10:00", "2026-03-01T10:00:00Z"),
      ("2026-03-01t10:00:00.5z", "2026-03-01T10:00:00.500Z"),
      ("2026-03-01T00:30:00+01:00", "2026-02-28T23:30:00Z"),
      ("2026-03-01T10:00:00-0230", "2026-03-01T12:30:00Z"),
      ("2026-03-01 10:00:00+02", "2026-03-01T08:00:00Z"),
      ("2000-02-29T23:59:59.99999999999", "2000-03-01T00:00:00Z"),
      ("0000-01-01", "0000-01-01T00:00:00Z"),
      ("9999-12-31T23:59:59.999Z", "9999-12-31T23:59:59.999Z"),
      ("2026-02-30", nil), ("1900-02-29", nil), ("2026-13-01", nil), ("2026-04-31", nil),
      ("2026-01-00", nil), ("2026-03-01T24:00:00Z", nil), ("2026-03-01T10:00:00.Z", nil),
      ("2026-03-01T", nil), ("2026-03-01T10:00:00Zx", nil), ("0000-01-01T00:00+01", nil), ("", nil),
    ] as [(String, String?)])
  func datesFollowTheCalendar(text: String, normal: String?) {
    #expect(ISO8601.date(from: text).map(ISO8601.string(from:)) == normal)
  }

  @Test func datesOutOfRangeAreClampedOrRefused() {
    let never = Date(timeIntervalSince1970: .infinity)
    #expect(ISO8601.string(from: never) == "9999-12-31T23:59:59.999Z")
    #expect(ISO8601.string(from: Date(timeIntervalSince1970: .nan)) == "0000-01-01T00:00:00Z")
    #expect(failure { try Mapper().encode([never]) }.hasPrefix("[0]: a date outside"))
  }
}
