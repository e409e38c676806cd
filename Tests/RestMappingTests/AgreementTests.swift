import Foundation
import RestMapping
import TestSupport
import Testing

/// Compares the mapper with Foundation on seeded random input.
struct AgreementTests {
  struct Sample: Codable, Equatable {
    enum Shape: Codable, Equatable {
      case dot
      case circle(radius: Double)
      case label(String, Int?)
    }

    var text: String, whole: Int, small: Int8, large: UInt64, real: Double, single: Float
    var flag: Bool, id: UUID, blob: Data, note: String?, shape: Shape
    var reals: [Double], gaps: [Int?], byName: [String: Int], byNumber: [Int: String]
    var children: [Sample]
  }

  struct Source {
    var random: SeededGenerator

    mutating func below(_ limit: Int) -> Int { Int.random(in: 0..<limit, using: &random) }
    mutating func some<T>(_ limit: Int, _ make: (inout Self) -> T) -> [T] {
      (0..<below(limit)).map { _ in make(&self) }
    }

    mutating func text() -> String {
      let letters: [Unicode.Scalar] = [
        "a", "b", " ", "\"", "\\", "/", "\n", "\0", "\u{1F}", "\u{7F}", "é", "語", "😀", "\u{2028}",
      ]
      return String(String.UnicodeScalarView(some(24) { letters[$0.below(letters.count)] }))
    }

    mutating func real() -> Double {
      let any = Double(bitPattern: random.next())
      return below(2) == 0 && any.isFinite ? any : Double.random(in: -180...180, using: &random)
    }

    mutating func sample(depth: Int) -> Sample {
      Sample(
        text: text(), whole: Int(truncatingIfNeeded: random.next()) >> below(64),
        small: Int8(truncatingIfNeeded: random.next()), large: random.next(), real: real(),
        single: Float.random(in: -9...9, using: &random), flag: below(2) == 0,
        id: UUID(uuid: unsafeBitCast((random.next(), random.next()), to: uuid_t.self)),
        blob: Data(text().utf8), note: below(2) == 0 ? nil : text(),
        shape: [.dot, .circle(radius: real()), .label(text(), nil)][below(3)],
        reals: some(5) { $0.real() }, gaps: some(5) { $0.below(2) == 0 ? nil : $0.below(99) },
        byName: Dictionary(some(4) { ($0.text(), $0.below(9)) }) { $1 },
        byNumber: Dictionary(some(4) { ($0.below(99), $0.text()) }) { $1 },
        children: some(depth + 1) { $0.sample(depth: depth - 1) })
    }

    mutating func value(depth: Int) -> JSONValue {
      switch below(depth == 0 ? 5 : 8) {
      case 0: .null
      case 1: .bool(below(2) == 0)
      case 2: .number(JSONNumber(below(1000) - 500))
      case 3: .number(JSONNumber(Double(below(99999)) / 128))
      case 4: .string(text())
      case 5: .array(some(5) { $0.value(depth: depth - 1) })
      default: .object(JSONObject(some(5) { ($0.text(), $0.value(depth: depth - 1)) }))
      }
    }
  }

  @Test func modelsPassBothWaysBetweenMapperAndFoundation() throws {
    var source = Source(random: SeededGenerator(seed: 1))
    for round in 0..<150 {
      let sample = source.sample(depth: 2)
      let encoder = JSONEncoder()
      encoder.outputFormatting = round.isMultiple(of: 2) ? .prettyPrinted : []
      #expect(try Mapper().decode(Sample.self, from: encoder.encode(sample)) == sample)
      #expect(try JSONDecoder().decode(Sample.self, from: Mapper().encode(sample)) == sample)
    }
  }

  @Test func documentsOfAnyShapeAgree() throws {
    var source = Source(random: SeededGenerator(seed: 2))
    for _ in 0..<300 {
      let value = JSONValue.array([source.value(depth: 4)])
      let written = try Mapper().encode(value)
      let rewritten = try JSONSerialization.data(
        withJSONObject: JSONSerialization.jsonObject(with: written), options: .prettyPrinted)
      #expect(try Mapper().decode(JSONValue.self, from: rewritten) == value)
      #expect(try JSONDecoder().decode(JSONValue.self, from: written) == value)
      #expect(value.description == String(decoding: written, as: UTF8.self))
    }
  }

  @Test func numbersRoundAsTheStandardLibraryDoes() throws {
    var source = Source(random: SeededGenerator(seed: 3))
    var texts = ["9007199254740993", "9007199254740993.0", "9007199254740993.001", "-0.0"]
    for _ in 0..<20_000 {
      let digits = String(source.random.next() >> source.below(16))
      let split = 1 + source.below(digits.count - 1)
      let whole = source.below(4) == 0 ? "0" : digits.prefix(split)
      let fraction = digits.dropFirst(split)
      let exponent = ["", "", "e2", "E-11"][source.below(4)]
      texts += [
        "\(whole).\(fraction)", "-\(whole).\(fraction.prefix(1 + source.below(16)))\(exponent)",
      ]
    }
    let read = try Mapper().read([Double].self, "[\(texts.joined(separator: ","))]")
    let wrong = zip(texts, read).filter { Double($0)?.bitPattern != $1.bitPattern }.map(\.0)
    #expect(wrong == [])
  }

  @Test func datesAgreeAndKeepTheirMilliseconds() throws {
    var source = Source(random: SeededGenerator(seed: 4))
    for _ in 0..<3000 {
      // Foundation's calendar is Julian before 1582.
      let seconds = Double(source.below(260_000_000_000) - 10_000_000_000)
      let whole = Date(timeIntervalSince1970: seconds)
      #expect(ISO8601.string(from: whole) == whole.formatted(.iso8601))
      let date = Date(timeIntervalSince1970: (seconds * 1000 + Double(source.below(1000))) / 1000)
      #expect(ISO8601.date(from: ISO8601.string(from: date)) == date)
    }
  }

  @Test func anyDocumentPathAndTypeGiveAValueOrAMappingError() throws {
    var source = Source(random: SeededGenerator(seed: 7))
    let scalars =
      #"null true 0 -0.0 7 1e308 -1e308 1e-400 1e127 9e18 1e999 "" "a" "-" "+07" "1e999" "#
      + #""//" "1/2/2003" "9999-12-31T23:59:59.9999Z" "\u0000" 340282366920938463463374607431768211456"#
    func document(_ source: inout Source, depth: Int) -> String {
      switch source.below(depth == 0 ? 1 : 3) {
      case 0: String(scalars.split(separator: " ").randomElement(using: &source.random) ?? "")
      case 1: "[\(source.some(4) { document(&$0, depth: depth - 1) }.joined(separator: ","))]"
      default:
        "{\(source.some(3) { #""a":"# + document(&$0, depth: depth - 1) }.joined(separator: ","))}"
      }
    }
    let steps = "a a 0 -1 @key @self @count @sum @avg @min @max @distinctUnionOfArrays"
      .split(separator: " ")
    let types: [any Decodable.Type] = [
      Int.self, UInt8.self, Float.self, Decimal.self, Date.self, URL.self, UUID.self, Data.self,
      Bool.self, String?.self, [Double].self, [[Int?]].self, [String: Date].self, JSONValue.self,
    ]
    var (values, errors) = (0, 0)
    for _ in 0..<2000 {
      let json = document(&source, depth: 3)
      let path = source.some(3) { steps[$0.below(steps.count)] }.joined(separator: ".")
      for type in types {
        do {
          _ = try Mapper.lenient.read(type, json, at: path)
          values += 1
        } catch is MappingError {
          errors += 1
        }
      }
    }
    #expect(values > 2000 && errors > 2000)
  }

  @Test func everyTruncationIsRefused() throws {
    var source = Source(random: SeededGenerator(seed: 5))
    let data = try JSONEncoder().encode(source.sample(depth: 1)).dropLast()
    let text = data + #","escapes":"\ud83d\ude00\u00e9","n":-1.5e+3,"t":[true,false,null]}"#.utf8
    _ = try Mapper().decode(Sample.self, from: text)
    let accepted = (0..<text.count).filter { (try? JSONNode(parsing: text.prefix($0))) != nil }
    #expect(accepted == [])
  }

  @Test func whateverSurvivesDamageIsReadAsFoundationReadsIt() throws {
    var source = Source(random: SeededGenerator(seed: 6))
    let marks = Array(#"{}[]",:\-+.eE0 9tn"#.utf8) + [0, 0x80, 0xC3, 0xED, 0xFF]
    var accepted = 0
    for _ in 0..<40 {
      var sample = source.sample(depth: 0)
      (sample.byName, sample.byNumber) = ([:], [:])
      let clean = try Mapper().encode(sample)
      for _ in 0..<100 {
        var data = clean
        data[source.below(data.count)] = marks[source.below(marks.count)]
        guard let ours = try? Mapper().decode(Sample.self, from: data) else { continue }
        // Foundation refuses a number so small that it rounds to zero; the mapper reads zero.
        if let theirs = try? JSONDecoder().decode(Sample.self, from: data) {
          accepted += 1
          #expect(ours == theirs)
        } else {
          #expect(
            (ours.reals + [ours.real, Double(ours.single)]).contains(0)
              || ours.shape == .circle(radius: 0))
        }
      }
    }
    #expect(accepted > 100)
  }

  @Test func stringsThatAreFoundAgainAreTheRightOnes() throws {
    // Many more than are remembered, alike in their lengths and last bytes.
    let strings = (0..<20_000).map { ["\($0 % 700) the same end", "\($0 % 9)", "\"", ""][$0 % 4] }
    #expect(try Mapper().decode([String].self, from: JSONEncoder().encode(strings)) == strings)
  }

  @Test func containersThatAreKeptOrNestedAreNotReused() throws {
    struct Node: Decodable {
      enum CodingKeys: CodingKey { case n, child }
      let n: Int, depth: Int
      let kept: KeyedDecodingContainer<CodingKeys>?

      init(from decoder: any Decoder) throws {
        let container = try decoder.container(keyedBy: CodingKeys.self)
        depth = try container.decodeIfPresent(Node.self, forKey: .child).map { $0.depth + 1 } ?? 0
        n = try container.decode(Int.self, forKey: .n)
        kept = n.isMultiple(of: 100) ? container : nil
      }
    }
    let rows = (0..<5000).map { #"{"n":\#($0),"child":{"child":{"n":-1},"n":-2}}"# }
    let nodes = try Mapper().read([Node].self, "[\(rows.joined(separator: ","))]")
    #expect(nodes.map(\.n) == Array(0..<5000) && nodes.allSatisfy { $0.depth == 2 })
    let later = try nodes.compactMap { try $0.kept?.decode(Int.self, forKey: .n) }
    #expect(later == Array(stride(from: 0, to: 5000, by: 100)))
  }

  @Test func aLongTextIsFreedOnceItIsRead() throws {
    struct Row: Decodable { let n: Int }
    var mapper = Mapper()
    mapper.lateMappings = MappingCounter()
    weak let heldByTheDecoders = mapper.lateMappings
    _ = try mapper.read(
      [Row].self, "[" + String(repeating: #"{"n":1},"#, count: 999) + #"{"n":1}]"#)
    mapper.lateMappings = nil
    #expect(heldByTheDecoders == nil)
  }

  @Test func theLastOfEqualKeysWinsAmongAnyOthers() throws {
    struct Row: Decodable { let key: Int }
    for others in [0, 1, 9, 63, 64, 127, 200] {
      let between = (0..<others).map { #""k\#($0)":{"key":0},"# }.joined()
      for (first, last) in [("key", "key"), ("key", #"k\u0065y"#), (#"\u006Bey"#, "key")] {
        #expect(try Mapper().read(Row.self, #"{"\#(first)":1,\#(between)"\#(last)":2}"#).key == 2)
      }
    }
  }
}
