import BeaconContract
import BeaconFiles
import Foundation
import Gzip
import Testing

struct TableTests {
  static let clean = "uuid,major,minor,name,lat,lon,floor\n§,41264,2,Café,52.5,-0.07,1\n"
  static let result = ["§:41264:2 Café @52.5,-0.07 floor 1"]

  @Test(arguments: [
    clean,
    "uuid;major;minor;name;lat;lon;floor\r\n§;41264;2;Café;52,5;-0,07;1\r\n",
    "uuid\tmajor\tminor\tname\tlat\tlon\tfloor\r§\t41264.0\t2,0\tCafé\t52.5\t\u{2212}0.07\t1.0",
    "\u{FEFF}sep=|\nuuid|major|minor|name|lat|lon|floor\n§|41 264|0x2|Café|52°30'N|0.07 W|1\n",
    """
    Our beacons, major sites
    ID,7

    ,Proximity UUID, Major ID ,MINOR,Beacon Name,Latitude (°),GPS_Lng,Level,
    ,,,,,,,,
    ,{§},"41,264", "2" , Café ,"52,5",-0.07,1,
    # the end

    """,
    "id,label,latlng,floor\n§:41264:2,Café,\"52.5, -0.07\",1\n",
    "WKT,id,name,floor\nMULTIPOINT ((-0.07 52.5)),§:41264:2,Café,1\n",
    "WKT,uuid,major,minor,name,floor\nPOINT (-0.07 52.5),§,41264,2,Café,1\n",
  ])
  func readsFilesAsPeopleSaveThem(text: String) throws {
    #expect(try Reading(text).summary == Self.result)
  }

  @Test(arguments: [
    String.Encoding.utf16, .utf16LittleEndian, .utf16BigEndian, .utf32, .windowsCP1252,
  ])
  func readsOtherEncodings(encoding: String.Encoding) throws {
    let name = encoding == .windowsCP1252 ? "Café €" : "Café 🛰"
    let text = Reading.expanded(Self.clean.replacingOccurrences(of: "Café", with: name))
    let bytes = Array(try #require(text.data(using: encoding)))
    #expect(try Reading(bytes: bytes).summary == ["§:41264:2 \(name) @52.5,-0.07 floor 1"])
  }

  @Test func readsGzipAndSaysWhenItIsCutShort() throws {
    let packed = Gzip.compress(Array(Reading.expanded(Self.clean).utf8))
    #expect(try Reading(bytes: Array(packed)).summary == Self.result)
    #expect(try Reading(bytes: Array(packed.dropLast(6))).failure == "\(GzipError.truncated)")
  }

  @Test func namesEachRefusedRowByItsLine() throws {
    let reading = try Reading(
      """
      uuid,major,minor,name,lat,lon\r
      §,1,1,"two\r
      lines ""quoted""\",,\r
      §,-24272,1,,,\r
      §,65536,1,,,
      §,1,2,"open,,
      §,1,3,"closed",0,0
      §,1,4,,52,5,13,4
      §,1,5,,52.5,
      §,1,6,,120,45
      §,1.000,7,,,
      nonsense,1,8,,,
      §,1,1,again,,
      """)
    #expect(
      reading.numbered == [
        "2 §:1:1 two\r\nlines \"quoted\"",
        "4 refused: major -24272 is outside 0 to 65535",
        "5 refused: major 65536 is outside 0 to 65535",
        "6 refused: a quotation mark is opened and never closed",
        "7 §:1:3 closed",
        "8 refused: the row has 8 cells and the header 6; "
          + "a value that holds the separator needs quotation marks",
        "9 refused: there is a latitude but no longitude",
        "10 refused: latitude 120.0 is outside -90 to 90; "
          + "if the two are swapped throughout, use --swap-coordinates",
        "11 refused: major \"1.000\" could be 1 or 1000; write it without a mark",
        "12 refused: uuid \"nonsense\" is not 32 hexadecimal digits",
        "13 §:1:1 repeats line 2",
      ])
  }

  @Test func neverReadsLocalMetresAsDegreesUnasked() throws {
    let text = "uuid,major,minor,x,y,floor\n§,65535,1,9.5,8.25,099\n"
    let unasked = try Reading(text)
    #expect(unasked.summary == [#"§:65535:1 floor 099 {"x":"9.5","y":"8.25"}"#])
    #expect(unasked.warnings.contains("--column longitude=x --column latitude=y"))
    let asked = try Reading(text) { $0.columns = [.longitude: "X", .latitude: "y"] }
    #expect(asked.summary == ["§:65535:1 @8.25,9.5 floor 099"])
  }

  @Test(arguments: [
    ("", "the file is empty"),
    ("WigleWifi-1.6,appRelease=2\nMAC,SSID\n", "WiGLE"),
    ("<html><body>", "only OpenStreetMap"),
    ("a\0b", "not a text file"),
    ("uuid,major,number\n§,1,2\n", "--column minor=HEADER"),
    (#"var all = [{"uuid":"§","major":1,"minor":2}];"#, "found no header"),
    ("§,1,2\n", "--header uuid,major,minor"),
    ("uuid,name\n§,A\n", "--major and --minor"),
    ("bplist00", "plutil -convert xml1"),
    ("major,minor\n1,2\n", "--uuid"),
    ("uuid,major,minor,lat,east\n§,1,2,3,4\n", "--column longitude=HEADER"),
    ("uuid,major,minor,rssi\n§,1,2,-70\n", "--lat and --lon"),
    ("uuid,major,minor,lat,lon\n§,1,1,139,35\n§,1,2,139,35\n", "use --swap-coordinates"),
    ("uuid,major,minor,lat,lon\n§,1,1,5e6,4e5\n§,1,2,5e6,4e5\n", "not WGS 84 degrees"),
    ("uuid,major,minor,lat,lon,time\n§,1,1,5,6,01/02/2024\n", "--date-order day-first"),
  ])
  func stopsAndNamesTheCause(text: String, advice: String) throws {
    let reading = try Reading(text)
    #expect(reading.failure?.contains(advice) == true, "\(reading.summary)")
    #expect(reading.items.isEmpty)
  }

  @Test(arguments: [
    ("5.5;6.5;1,200", "±1200.0"), ("5,5;6,5;1.200", "±1200.0"), ("5,5;6,5;1,200", "±1.2"),
    ("5.5;6.5;1.200", "±1.2"), ("5.5;6.5;0,250", "±0.25"),
  ])
  func theLatitudeShowsWhichMarkIsDecimal(cells: String, accuracy: String) throws {
    let reading = try Reading("uuid;major;minor;lat;lon;accuracy\n§;1;2;\(cells)\n")
    #expect(reading.summary == ["heard §:1:2 @5.5,6.5 \(accuracy)"])
  }

  @Test func pointsOutAPositionThatMayNotBeTheBeacons() throws {
    let reading = try Reading("uuid,major,minor,shopLat,shopLon\n§,1,2,3,4\n")
    #expect(reading.summary == [#"§:1:2 {"shopLat":"3","shopLon":"4"}"#])
    #expect(reading.warnings.contains("--column longitude=shopLon --column latitude=shopLat"))
  }

  @Test func optionsSettleWhatIsOpen() throws {
    let reading = try Reading("major,minor,lat,lon,rssi\n1,2,139,35,-59\n") {
      ($0.uuid, $0.swapsCoordinates, $0.kind) = (UUID(uuidString: fleet), true, .beacons)
    }
    #expect(reading.summary == [#"§:1:2 @35.0,139.0 {"rssi":"-59"}"#])
    let mistyped = try Reading(Self.clean) { $0.columns = [.name: "nmae"] }
    #expect(
      mistyped.failure?.hasPrefix(#"--column names "nmae", but the columns are "uuid""#) == true)
  }

  @Test func describesEachColumn() throws {
    let reading = try Reading("UUID,Major,Minor,Lat,Lng,RSSI,Battery (V)\n§,1,2,3,4,-70,2.9\n")
    let uses = reading.events.flatMap { event -> [String] in
      guard case .understood(let understood) = event else { return [] }
      return [understood.kind.rawValue] + understood.columns.map(\.use)
    }
    #expect(
      uses == ["sightings", "uuid", "major", "minor", "latitude", "longitude", "rssi", "voltage"])
    #expect(reading.summary == ["heard §:1:2 @3.0,4.0 -70dBm 2.9V"])
    #expect(reading.warnings.contains("modification time, 2023-11-14T22:13:20Z"))
  }

  @Test func readsNeoStumblersExport() throws {
    let reading = try Reading(
      """
      timestamp,latitude,longitude,locationAccuracy,altitude,altitudeAccuracy,locationAge,speed,\
      pressure,macAddress,beaconType,id1,id2,id3,bluetoothScanAge,signalStrength
      1760000000000,55.3,10.4,6.5,,,400,,,c2:00:00:00:00:01,533,§,41364,7,-900,-71
      1760000000000,55.3,10.4,6.5,,,400,,,c2:00:00:00:00:02,0,0x00112233445566778899,0x0011,,0,-80
      """)
    #expect(
      reading.summary == [
        "heard §:41364:7 @55.3,10.4 ±6.5 -71dBm 2025-10-09T08:53:20.900Z c2:00:00:00:00:01"
      ])
  }

  @Test(arguments: [
    (["wifis.csv", "Büro/beacons.csv"], "§:41264:2"), (["a.csv", "b.csv"], "unzip it"),
    (["[Content_Types].xml"], "not an .xlsx workbook"),
  ])
  func looksInsideZipArchives(names: [String], expected: String) throws {
    let summary = try Reading(bytes: zip(names.map { ($0, Self.clean) })).summary
    #expect(summary.count == 1 && summary[0].contains(expected), "\(summary)")
  }

  @Test(arguments: [true, false])
  func anArchiveThatFailsItsChecksumYieldsNothing(isStored: Bool) throws {
    let rows = (0..<5_000).map { "§,1,\($0),45.25,21\n" }.joined()
    var bytes = zip([("a.csv", "uuid,major,minor,lat,lon\n" + rows)], isStored: isStored)
    #expect(try Reading(bytes: bytes).items.count == 5_000)
    bytes[isStored ? try #require(bytes.firstRange(of: "45.25".utf8)).lowerBound : 900] ^= 5
    let reading = try Reading(bytes: bytes)
    #expect(
      reading.items.isEmpty && reading.failure?.contains(isStored ? "checksum" : "ZIP") == true)
  }
}
