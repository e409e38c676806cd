import BeaconContract
import BeaconFiles
import Foundation
import RestMapping
import TestSupport
import Testing

struct BeaconWriterTests {
  static let texts = [
    "=1+1", "'=1+1", "''", "'tis", "-1", "+a", "@a", " =1", "\ttab", "099", "1.0", " padded ", " ",
    "a,b;c", "say \"hi\"", "two\r\nlines\n", "\u{1B}[2J\u{9B}\u{202E}", "null", "#1", "=\u{301}",
    "🛰",
  ]

  static func beacons() throws -> [Beacon] {
    var random = SeededGenerator(seed: 9)
    func perhaps<Value>(_ value: Value) -> Value? { Bool.random(using: &random) ? value : nil }
    func point() throws -> Coordinate {
      try Coordinate(
        longitude: .random(in: -180...180, using: &random),
        latitude: .random(in: -90...90, using: &random))
    }
    return try (0..<210).map { number in
      let text = texts[number % texts.count]
      var beacon = Beacon(
        id: try BeaconID(uuid: fleet, major: 65535, minor: number), name: perhaps(text))
      beacon.status = Beacon.Status.allCases[number / 7 % 3]
      beacon.floor = perhaps(text)
      beacon.coordinate = perhaps(try point())
      beacon.source = beacon.coordinate.map { _ in perhaps(.surveyed) ?? .estimated }
      if beacon.source == .estimated || perhaps(true) == true {
        beacon.sightings = number + 1
        beacon.firstSeen = Date(timeIntervalSince1970: 1_700_000_000.5)
        beacon.lastSeen = Date(timeIntervalSince1970: 1_700_000_900)
        (beacon.battery, beacon.flags) = (perhaps(15), perhaps([.moved, .shared]) ?? [])
        if beacon.source == .estimated { beacon.accuracy = 4.25 }
        if beacon.source == .surveyed { beacon.heardAt = perhaps(try point()) }
      }
      beacon.properties =
        perhaps([
          "n": 1.5, "s": "1.5", "minor": [true], "o": ["lat": 1], "e": "", text: .string(text),
        ])
        ?? [:]
      return beacon
    }
  }

  func written(_ beacons: [Beacon], as format: BeaconWriter.Format) throws -> [UInt8] {
    var writer = BeaconWriter(format: format, updateSeq: 3)
    return try writer.bytes(for: beacons.prefix(1)) + writer.bytes(for: beacons.dropFirst(1))
      + writer.ending()
  }

  @Test(arguments: BeaconWriter.Format.allCases)
  func anExportReadsBackAsTheSameRegistry(format: BeaconWriter.Format) throws {
    let beacons = try Self.beacons()
    let reading = try Reading(bytes: written(beacons, as: format))
    let expected = beacons.map { beacon in
      var registration = Registration(copying: beacon)
      if format == .csv { registration.stamp = ExportStamp(of: beacon) }
      return FileEvent.Item.beacon(registration)
    }
    #expect(reading.summary.count == expected.count && reading.items.count == expected.count)
    #expect(reading.warnings == "")
    let difference = zip(reading.items, expected).first { $0 != $1 }
    #expect(difference == nil)
    #expect(try Reading(bytes: written([], as: format)).summary == [])
  }

  @Test(arguments: [
    ("=1+1", "'=1+1"), ("@a", "'@a"), (" -a", "' -a"), ("'=a", "''=a"), ("-1", "-1"),
    ("'tis", "'tis"),
  ])
  func aFormulaStaysText(name: String, cell: String) throws {
    let beacon = Beacon(id: try BeaconID(uuid: fleet, major: 1, minor: 2), name: name)
    let text = String(decoding: try written([beacon], as: .csv), as: UTF8.self)
    #expect(
      text.hasSuffix("\n\(fleet),1,2,\(cell),,,,active,,,0,,,,,,,,,,,\(ExportStamp(of: beacon))\n"))
  }

  @Test func propertiesReadBackFromColumnsOfTheirOwn() throws {
    let beacons = try Self.beacons()
    var columns = PropertyColumns()
    for beacon in beacons { columns.add(from: beacon) }
    #expect(Set(columns.names).isSuperset(of: ["n", "s", "=1+1", "a,b;c"]))
    var writer = BeaconWriter(format: .csv, properties: columns)
    let reading = try Reading(bytes: writer.bytes(for: beacons) + writer.ending())
    #expect(try reading.items == Reading(bytes: written(beacons, as: .csv)).items)
  }

  @Test(arguments: [
    ("007", "7", true), ("1.10", "1.1", true), ("true", "TRUE", true), ("1,200", "1200", true),
    ("123456789012345678", "1.23457E+17", true), ("123456789012345678", "123456789012346000", true),
    ("2024-03-01", "3/1/2024", true), ("2024-03-01", "01.03.24", true), ("7", "007", false),
    ("1.1", "1.10", false), ("123456789012345678", "123456789012345679", false),
    ("1,2", "12", false), ("2024-03-01", "2024-01-03", false), ("Lab", "LAB", false),
    ("Mar 3", "03/03/26", true), ("1-2", "2-Jan", true), ("(5)", "-5", true), ("50%", "50", false),
    ("2024-03-01 14:00", "03/01/24 02:00 PM", true), ("2024-03-01", "2024-03-01 14:00", false),
    ("1.2", "1.2.10", false), ("1-2", "1-2-10", false), ("3/4/2024", "04/03/24", false),
    ("Mar 3", "Apr 3", false), ("Market 3", "Marina 3", false), ("1.2.10", "2.1.10", false),
    ("2.5", "3", false), ("true", "FALSE", false),
  ])
  func aSpreadsheetsRespellingIsToldFromAnEdit(old: String, saved: String, isSame: Bool) {
    #expect(SpreadsheetText.mayHaveSaved(old, as: saved) == isSame)
  }

  /// Files that people hold must go on being recognised.
  @Test func aStampNeverChanges() throws {
    let beacon = try Beacon(
      id: BeaconID(uuid: fleet, major: 1, minor: 2), name: "Door",
      coordinate: Coordinate(longitude: 10, latitude: 50.5), floor: "2", properties: ["a": 1])
    #expect(ExportStamp(of: beacon).description == "sba11f0c1bfd0590f6235d5a3f1bcb9")
  }

  @Test(arguments: [BeaconWriter.Format.json, .geojson])
  func jsonIsValidAndCannotSteerATerminal(format: BeaconWriter.Format) throws {
    let bytes = try written(Self.beacons(), as: format)
    let object = try JSONSerialization.jsonObject(with: Data(bytes)) as? [String: Any]
    #expect((object?[format == .json ? "rows" : "features"] as? [Any])?.count == 210)
    let scalars = String(decoding: bytes, as: UTF8.self).unicodeScalars
    #expect(!scalars.contains { [0x1B, 0x9B, 0x202E].contains($0.value) })
  }
}
