import BeaconContract
import BeaconFiles
import Foundation
import Testing

/// What a file leaves open, and the options that settle it.
struct OptionTests {
  @Test(arguments: [
    "id\n§:2040:0021\n§:B2C4:01E2\n", "uuid,major,minor\n§,2040,0021\n§,b2c4,0x1e2\n",
    #"[{"uuid":"§","major":2040,"minor":"21"},{"uuid":"§","major":"B2C4","minor":"1E2"}]"#,
  ])
  func hexadecimalStopsTheImportUntilItIsNamed(text: String) throws {
    let unasked = try Reading(text)
    #expect(unasked.items.isEmpty && unasked.failure?.contains("--hex") == true)
    #expect(try Reading(text) { $0.isHexadecimal = true }.summary == ["§:8256:33", "§:45764:482"])
  }

  @Test func hexadecimalIsFoundFarDownAFileBeforeAnyRowCounts() throws {
    let text = "uuid,major,minor\n" + (1_000..<1_400).map { "§,0010,\($0)\n" }.joined()
    #expect(try Reading(text).summary.first == "§:10:1000")
    let late = try Reading(text + "§,0010,01E2\n")
    #expect(late.items.isEmpty && late.failure?.hasPrefix("line 402:") == true)
  }

  @Test(arguments: ["§, 12, 1\n§, 12, 2\n", "{§}\t12\t1\n{§}\t12\t2", "§;12;1;\n\n§;12;2;\n"])
  func aFileWithNoHeaderIsGivenOne(text: String) throws {
    #expect(try Reading(text).failure?.contains("--header") == true)
    #expect(
      try Reading(text) { $0.header = ["uuid", "major", "minor"] }.summary == ["§:12:1", "§:12:2"])
  }

  @Test(arguments: [
    #"{"beacons":[{"uuid":"§","name":"Lift"}]}"#, "Our list\nUUID,Name\n§,Lift\n",
    "<plist><array><dict><key>uuid</key><string>§</string><key>name</key><string>Lift</string></dict></array></plist>",
  ])
  func aListOfUUIDsIsGivenItsNumbers(text: String) throws {
    #expect(try Reading(text).failure?.contains("--major and --minor") == true)
    #expect(try Reading(text) { ($0.major, $0.minor) = (0, 7) }.summary == ["§:0:7 Lift"])
  }

  @Test func aRowsOwnNumberComesBeforeTheGivenOne() throws {
    #expect(try Reading("uuid,minor\n§,2\n") { $0.major = 5 }.summary == ["§:5:2"])
    #expect(
      try Reading("uuid,major,minor\n§,1,2\n§,,3\n") { $0.major = 5 }.summary == ["§:1:2", "§:5:3"])
  }

  static func named(_ name: [UInt8], after start: [UInt8] = []) -> [UInt8] {
    start + Reading.expanded("id,name\r\n§:1:1,A\r\n§:1:2,").utf8 + name + [13, 10]
  }

  @Test(
    arguments: [
      ("GBK", [0xB4, 0xF3, 0xCC, 0xFC], "大厅", "´óÌü"),
      ("cp1251", [0xC7, 0xE0, 0xEB], "Зал", "Çàë"),
      ("Shift_JIS", [0x83, 0x5C, 0x83, 0x7C], "ソポ", "ƒ\\ƒ"),
    ] as [(String, [UInt8], String, String)])
  func anyEncodingCanBeNamed(encoding: String, bytes: [UInt8], name: String, sample: String) throws
  {
    let warning = try Reading(bytes: Self.named(bytes)).warnings
    #expect(
      warning.hasPrefix("line 3:") && warning.contains(sample) && warning.contains("--encoding"))
    let reading = try Reading(bytes: Self.named(bytes)) {
      $0.encoding = TextEncoding(named: encoding)
    }
    #expect(reading.summary == ["§:1:1 A", "§:1:2 \(name)"] && reading.warnings.isEmpty)
    #expect(TextEncoding(named: "no-such-encoding") == nil)
  }

  @Test func aBadByteAfterAByteOrderMarkIsNamedByItsLine() throws {
    let reading = try Reading(
      bytes: Self.named(Array("Café".utf8) + [0xFF], after: [0xEF, 0xBB, 0xBF]))
    #expect(reading.summary == ["§:1:1 A", "§:1:2 Café\u{FFFD}"])
    #expect(reading.warnings == "line 3: bytes that are not UTF-8 were read as \u{FFFD}")
  }

  @Test func eachLineOfAJoinedFileHasItsOwnEncoding() throws {
    let reading = try Reading(bytes: Self.named([0xE9]) + Reading.expanded("§:1:3,é").utf8)
    #expect(reading.summary == ["§:1:1 A", "§:1:2 é", "§:1:3 é"])
  }

  @Test(arguments: [500, 33_000, 200_000], ["", " "])
  func aCharacterIsNeverSplit(count: Int, shift: String) throws {
    let note = String(repeating: "é", count: count)
    let reading = try Reading(shift + #"[{"id":"§:1:2","note":"\#(note)"}]"#)
    #expect(reading.summary == [#"§:1:2 {"note":"\#(note)"}"#] && reading.warnings.isEmpty)
  }

  @Test(arguments: BeaconField.owners.filter(\.isText).map(\.name))
  func eachTextOfAnOwnersComesFromAColumnOfItsName(name: String) throws {
    let field = try #require(BeaconField.named(name))
    let items = try Reading("id,\(field.title)\n§:1:2,abc\n").items
    var edit = BeaconEdit()
    edit[field] = .set(.text("abc"))
    #expect(try items == [.beacon(Registration(id: BeaconID(parsing: "\(fleet):1:2"), edit: edit))])
  }

  @Test(arguments: [
    ("id;X (m);Y (m);level\n§:1:2;9,5;-3;2\n", "§:1:2 x9.5 y-3.0 in hall floor 2"),
    ("id,pos_x,pos_y,venue\n§:1:2,0,0,wing\n", "§:1:2 x0.0 y0.0 in wing floor 1"),
    ("id,x,y,lat,lon\n§:1:2,1,2,5,6\n", "§:1:2 @5.0,6.0 in hall floor 1"),
    ("id,gps_x,gps_y\n§:1:2,1,2\n", #"§:1:2 in hall floor 1 {"gps_x":"1","gps_y":"2"}"#),
    ("id,x,y\n§:1:2,1,\n", "refused: x and y must be given together"),
    (
      #"{"x":1,"y":2,"floor":3,"accuracy":4,"time":1700000000,"beacons":[{"id":"§:1:2","rssi":-70}]}"#,
      "heard §:1:2 x1.0 y2.0 in hall floor 3 ±4.0 -70dBm"
    ),
  ])
  func withAVenueXAndYAreItsMetres(text: String, result: String) throws {
    #expect(try Reading(text) { ($0.venue, $0.floor) = ("hall", "1") }.summary == [result])
  }

  @Test func anExportInMetresKeepsItsEstimates() throws {
    let origin = try Venue.Origin(Coordinate(longitude: 6, latitude: 5))
    let reading = try Reading("id,x,y,venue,source\n§:1:1,3,4,a,surveyed\n§:1:2,0,0,a,estimated\n")
    {
      $0.venues = { [Venue(id: "a", name: "A", origin: origin)] }
    }
    #expect(reading.summary == ["§:1:1 x3.0 y4.0 in a", "§:1:2 in a"])
    guard case .beacon(let beacon) = reading.items.last else { return }
    #expect(beacon.observed?.estimate == origin.coordinate)
  }

  @Test func aStrangersVenueAndLevelAreNotTakenForOurs() throws {
    let fleet = try Reading("id,venue\n§:1:2,Town hall\n") { $0.venues = { [] } }
    #expect(
      fleet.summary == [#"§:1:2 {"venue":"Town hall"}"#] && fleet.warnings.contains("no venues"))
    let other = try Reading("id,venue\n§:1:2,Town hall\n") {
      $0.venues = { [Venue(id: "a", name: "A")] }
    }
    #expect(other.summary == ["§:1:2 in Town hall"] && other.warnings.contains("--column venue="))
    let walk = try Reading("id,lat,lon,level\n§:1:2,5,6,-70\n") { $0.kind = .sightings }
    #expect(walk.summary == ["heard §:1:2 @5.0,6.0"])
  }

  @Test func aPropertyKeepsItsFirstSpelling() throws {
    let reading = try Reading(
      #"[{"id":"§:1:1","Room":1},{"id":"§:1:2","room":2},{"id":"§:1:3","room":3,"Room":4}]"#)
    #expect(
      reading.summary == [
        #"§:1:1 {"Room":1}"#, #"§:1:2 {"Room":2}"#, #"§:1:3 {"room":3,"Room":4}"#,
      ])
  }

  @Test func aDocumentWhosePositionIsTextIsNamed() throws {
    let reading = try Reading(
      #"""
      {"docs":[{"_id":"a","geometry":{"type":"Point","coordinates":["1.5",2]}},
      {"_id":"b","lat":"1.5","lon":2},{"_id":"c","loc":"1.5,2"},{"_id":"d","loc":[1,2],"lat":"x"},
      {"_id":"e","loc":"hall"}]}
      """#)
    #expect(reading.items.count == 5)
    #expect(
      reading.warnings.split(separator: "\n").map { $0.dropFirst(9).prefix(1) } == ["a", "b", "c"])
  }
}
