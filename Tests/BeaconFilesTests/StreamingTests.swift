import BeaconContract
import BeaconFiles
import Foundation
import TestSupport
import Testing

struct StreamingTests {
  /// Hands out chunks, counting them. Only the reading thread touches it.
  final class Feed: @unchecked Sendable {
    var count = 0
    let chunk: (Int) -> [UInt8]?

    init(_ chunk: @escaping (Int) -> [UInt8]?) { self.chunk = chunk }

    var source: FileReader.Source {
      .chunks {
        defer { self.count += 1 }
        return self.chunk(self.count)
      }
    }
  }

  struct Enough: Error {}

  static let samples = [
    "Title\r\nuuid;major;minor;name\r\n§;1;2;\"é\r\n\"\"b\"\"\"\r\n§;1;x;\r\n",
    #"{"uuid":"§","list":[{"major":1,"minor":2,"name":"\"é]"},\#n/* c */{"major":1},]}"#,
    "a/b {\"id\":\"§:1:2\"}\r\n{\"id\":\n{\"id\":\"§:1:3\",\"loc\":[1,2]}",
    "uuid,major,minor,lat,lon,rssi,time\n§,1,2,52°30'N,3,-70,21 Mar 2024 3:04 pm +01:00\n",
    "<plist><array>\n<dict><key>id</key>\n<string>§:1:2</string><key>é</key><true/></dict></array></plist>",
    "<osm><node id='1'><tag k='beacon:uuid' v='§'/><tag k='major' v='&#49;'/><tag k='minor' v='2'/></node></osm>",
  ].map { Array(Reading.expanded($0).utf8) }

  @Test(arguments: samples)
  func whereChunksAreCutMakesNoDifference(bytes: [UInt8]) throws {
    let byByte = Reading(Feed { $0 < bytes.count ? [bytes[$0]] : nil }.source)
    #expect(!byByte.items.isEmpty)
    #expect(try byByte.numbered == Reading(bytes: bytes).numbered)
  }

  @Test func damagedFilesAreReadOrRefusedButNeverTrap() {
    var random = SeededGenerator(seed: 5)
    var outcomes: Set<Bool> = []
    for _ in 0..<1_000 {
      var bytes = Self.samples.randomElement(using: &random) ?? []
      for _ in 0...Int.random(in: 0...3, using: &random) {
        let place = Int.random(in: 0..<bytes.count - 3, using: &random)
        let filling = Array("\"{}[]:,;/\n-.0<&\0".utf8) + [0xFF]
        let replacement = filling.shuffled(using: &random).prefix(
          .random(in: 0...2, using: &random))
        bytes.replaceSubrange(place..<place + .random(in: 0...2, using: &random), with: replacement)
      }
      outcomes.insert(Reading(Feed { [bytes] in $0 == 0 ? bytes : nil }.source).items.isEmpty)
    }
    #expect(outcomes == [true, false])
  }

  @Test(arguments: ["[", #"{"type":"FeatureCollection","uuid":"§","features":["#])
  func anEndlessListYieldsItsRecords(start: String) {
    let record =
      #"{"uuid":"§","major":1,"minor":2,"note":"\#(String(repeating: "x", count: 999))"},"#
    let (first, next) = (Array(Reading.expanded(start).utf8), Array(Reading.expanded(record).utf8))
    let feed = Feed { $0 == 0 ? first : $0 < 5_000 ? next : nil }
    #expect(throws: Enough.self) {
      try FileReader(feed.source).read { if case .item = $0 { throw Enough() } }
    }
    #expect(feed.count < 2_500)
  }

  @Test(
    .timeLimit(.minutes(2)),
    arguments: [
      "a/b {\"id\":\"§:1:2\",\"rssi\":-70}\n", "uuid,major,minor,rssi\r§,1,2,-70\r",
    ])
  func aLineFromAnOpenPipeIsYieldedAtOnce(text: String) async throws {
    let pipe = Pipe()
    try pipe.fileHandleForWriting.write(contentsOf: Data(Reading.expanded(text).utf8))
    var options = ReadingOptions()
    options.position = try Coordinate(longitude: 6, latitude: 5)
    let reader = FileReader(.descriptor(pipe.fileHandleForReading.fileDescriptor), options: options)
    let start = Date()
    let (events, sink) = AsyncStream.makeStream(of: Sighting.self)
    Thread.detachNewThread {
      try? reader.read {
        guard case .item(.sighting(let heard), _) = $0 else { return }
        sink.yield(heard)
        throw Enough()
      }
      sink.finish()
    }
    let heard = await events.first { _ in true }
    #expect(try #require(heard?.observedAt) >= start)
    try pipe.fileHandleForWriting.close()
  }
}
