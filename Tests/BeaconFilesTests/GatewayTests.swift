import BeaconContract
import BeaconFiles
import Foundation
import Testing

struct GatewayTests {
  static let hex = fleet.filter { $0 != "-" }.uppercased()
  /// Major 41264, minor 258, -59 dBm.
  static let frame = "0201061AFF4C000215\(hex)A1300102C5"
  static let heard = "heard §:41264:258 @5.0,6.0 -70dBm"
  static let time = "2024-03-21T15:04:00Z"
  static let address = "c2:00:00:00:00:01"

  static func log(_ text: String, _ configure: (inout ReadingOptions) -> Void = { _ in }) throws
    -> Reading
  {
    try Reading(text) {
      $0.position = try Coordinate(longitude: 6, latitude: 5)
      configure(&$0)
    }
  }

  static func tasmota(minor: String = "0102", rssi: Int = -70, time: String = "2024-03-21T15:04:00")
    -> String
  {
    #"{"Time":"\#(time)","IBEACON":{"UID":"\#(hex)","MAJOR":"A130","MINOR":"\#(minor)","#
      + #""MAC":"C20000000001","RSSI":\#(rssi),"STATE":"\#(rssi == 0 ? "OFF" : "ON")","PERSEC":1}}"#
  }

  /// A topic, a payload, the gateway, and what follows `heard` in the sighting.
  static let messages: [(String, String, String, String)] = [
    (
      "home/east wing/BTtoMQTT/C20000000001",
      #"{"id":"C2:00:00:00:00:01","rssi":-70,"model_id":"IBEACON","uuid":"\#(hex)","#
        + #""major":-24272,"minor":258,"volt":2.9,"UTCtime":"\#(time)"}"#,
      "east wing", "\(time) \(address) 2.9V"
    ),
    (
      "home/east/BTtoMQTT/C2",
      #"{"rssi":-70,"uuid":"§","major":-24272,"minor":258,"txpower":-59,"unixtime":188}"#, "east",
      "tx-59"
    ),
    (
      "espresense/devices/iBeacon:\(fleet)-41264-258/east",
      #"{"mac":"c20000000001","id":"iBeacon:§-41264-258","rssi@1m":-59,"rssi":-70.2,"#
        + #""mV":2950,"batt":80}"#, "east", "tx-59 \(address) 80% 2.95V"
    ),
    ("tele/east/SENSOR", tasmota(), "east", "\(time) \(address)"),
    (
      "tele/east/SENSOR",
      #"{"IBEACON_\#(hex)":{"MAJOR":"A130","MINOR":"0102","RSSI":-70},"NAME":"A"}"#, "east", "A"
    ),
    ("east/tele/SENSOR", tasmota(time: "1970-01-01T00:00:12"), "east", address),
    (
      "site/a",
      #"[{"timestamp":"\#(time)","type":"Gateway","mac":"C200000000AA","gatewayFree":9},"#
        + #"{"timestamp":"\#(time)","type":"iBeacon","mac":"C20000000001","bleName":"","#
        + #""ibeaconUuid":"\#(hex)","ibeaconMajor":41264,"ibeaconMinor":258,"rssi":-70,"battery":0}]"#,
      "c2:00:00:00:00:aa", "\(time) \(address)"
    ),
    (
      "pub", "$GPRP,C20000000001,C200000000AA,-70,\(frame),1711033440", "c2:00:00:00:00:aa",
      "tx-59 \(time) \(address)"
    ),
    (
      "site/c", #"{"data":["$RSPR,C20000000001,C200000000AA,-70,\#(frame)"]}"#,
      "c2:00:00:00:00:aa", "tx-59 \(address)"
    ),
    (
      "ruuvi/C2:00:00:00:00:AA/C2:00:00:00:00:01",
      #"{"gw_mac":"C2:00:00:00:00:AA","rssi":-70,"aoa":[],"gwts":"1711033450","ts":"1711033440","#
        + #""data":"\#(frame)","coords":"1.5,2.5"}"#, "c2:00:00:00:00:aa",
      "tx-59 \(time) \(address)"
    ),
    (
      "site/d",
      #"{"data":{"coordinates":"","timestamp":1711033450,"gw_mac":"C2:00:00:00:00:AA","tags":{"#
        + #""C2:00:00:00:00:01":{"rssi":-70,"timestamp":1711033440,"data":"\#(frame)"}}}}"#,
      "c2:00:00:00:00:aa", "tx-59 \(time) \(address)"
    ),
  ]

  @Test(arguments: messages)
  func aMessageReadsTheSameInALogAndAlone(
    topic: String, payload: String, gateway: String, rest: String
  ) throws {
    let reading = try Self.log("\(topic) \(payload)\r\n")
    #expect(reading.summary == ["\(Self.heard) \(rest)"])
    #expect(try Self.log("\(topic) \(payload)") { $0.isHexadecimal = true }.items == reading.items)
    let wrapped = payload.hasPrefix("$") ? "\"\(payload)\"" : payload
    let line = #"{"topic":"\#(topic)","qos":0,"payload":\#(wrapped)}"# + "\n"
    #expect(try Self.log(line + line).items == reading.items + reading.items)

    let events = GatewayMessages().read(
      topic: topic, payload: Array(Reading.expanded(payload).utf8))
    guard case .hearing(var hearing) = events.last else {
      throw FileError("no hearing in \(events)")
    }
    #expect(hearing.gateway == gateway)
    hearing.observedAt = hearing.observedAt ?? Reading.modified
    #expect(
      try [.sighting(hearing.sighting(at: .init(longitude: 6, latitude: 5)))] == reading.items)
    #expect(
      try Reading("\(topic) \(payload)\n").items == [.sighting(hearing.sighting(by: gateway))])
  }

  @Test(arguments: [
    ("id,rssi,gateway\n§:1:2,-70,a\n", "a"),
    ("id,rssi,gateway,lat,lon,time\n§:1:2,-70,a,5,6,\(time)\n", nil),
    ("id,rssi,gateway,latitude,longitude,observed_at\n§:1:2,-70,a,5,6,\(time)\n", "a"),
  ])
  func aGatewayStandsInForAPosition(text: String, gateway: String?) throws {
    guard case .sighting(let sighting)? = try Reading(text).items.first else {
      throw FileError("no sighting")
    }
    #expect(sighting.gateway == gateway && !sighting.isUntimed)
  }

  @Test(arguments: [
    ("home/east/LWT", "offline", "east", false), ("tele/east/LWT", "Online", "east", true),
    ("espresense/rooms/east/status", "offline", "east", false),
    ("ruuvi/C2:00:00:00:00:AA/gw_status", #"{"state": "online"}"#, "c2:00:00:00:00:aa", true),
  ])
  func aLastWillNamesItsGateway(topic: String, payload: String, gateway: String, isOnline: Bool) {
    #expect(
      GatewayMessages().read(topic: topic, payload: Array(payload.utf8))
        == [.presence(gateway: gateway, isOnline: isOnline)])
  }

  @Test func tasmotaWritesHexadecimalWithOrWithoutItsTopic() throws {
    let lines = ["0100", "01E2"].map { Self.tasmota(minor: $0) }
    for start in ["", "10:00:00.123 MQT: tele/east/SENSOR = "] {
      let summary = try Self.log(lines.map { start + $0 + "\n" }.joined()).summary
      #expect(summary.map { $0.prefix(17) } == ["heard §:41264:256", "heard §:41264:482"])
    }
  }

  @Test func onlyTheengsSignsItsNumbers() throws {
    let line = #"{"rssi":-70,"uuid":"§","major":-24272,"minor":"-1""#
    #expect(
      try Self.log(line + #","model_id":"IBEACON"}"#).summary[0].hasPrefix("heard §:41264:65535"))
    #expect(try Self.log(line + "}").summary == ["refused: major -24272 is outside 0 to 65535"])
  }

  @Test func minewsBatteryOfZeroIsUnknownInATableToo() throws {
    let reading = try Self.log(
      "ibeaconUuid,ibeaconMajor,ibeaconMinor,rssi,battery\n§,1,2,-70,0.0\n§,1,2,-70,9\n")
    #expect(reading.summary.map { $0.suffix(3) } == ["dBm", " 9%"])
  }

  @Test func whatIsPassedOverIsCountedAndExplained() throws {
    let reading = try Self.log(
      """
      tele/east/LWT Online
      tele/east/SENSOR \(Self.tasmota(rssi: 0))
      tele/east/SENSOR \(Self.tasmota())
      home/east/BTtoMQTT/C2 {"uuid":"§","major":1,"minor":2,"presence":"absent"}
      $GPRP,C20000000002,C200000000AA,-77,0201060303AAFE
      $GPRP,C20000000001,C200000000AA,-70,\(Self.frame.dropLast(8))
      espresense/settings/cart/config {"id":"iBeacon:§-1-2","name":"Cart"}
      """)
    #expect(reading.numbered.map { $0.prefix(9) } == ["3 heard §", "6 refused"])
    for count in [
      "2 records, the first on line 1: a gateway's", "2 records, the first on line 2: it says",
      "1 record, on line 5: no iBeacon",
    ] {
      #expect(reading.warnings.contains("passed over \(count)"))
    }
    #expect(try Self.log("id,rssi,event\n§:1:2,-70,enter\n§:1:2,-70,Exit\n").items.count == 1)
  }

  @Test(arguments: [
    (#"espresense/devices/cart/east {"id":"cart","rssi@1m":-59,"rssi":-70}"#, "an alias"),
    (#"{"tempc":20,"rssi":-70}"#, "no iBeacon"), ("home/east/LWT online", "own status"),
  ])
  func aLogWithNothingInItFailsAndSaysWhy(line: String, reason: String) throws {
    let reading = try Self.log(line)
    #expect(reading.failure?.contains("nothing to import") == true)
    #expect(reading.warnings.contains("passed over 1 record") && reading.warnings.contains(reason))
  }

  @Test func gatewaysThatShareOnePositionAreNamed() throws {
    func warnings(_ names: [String]) throws -> String {
      try Self.log(names.map { "tele/\($0)/SENSOR \(Self.tasmota())\n" }.joined()).warnings
    }
    #expect(try !warnings(["east", "east"]).contains("gateways"))
    #expect(try warnings(["east", "west"]).contains(#"the gateways "east" and "west""#))
    #expect(
      try Self.log("id,rssi,gateway\n§:1:2,-70,a\n§:1:2,-70,b\n").warnings.contains(#""a" and "b""#)
    )
  }

  @Test(arguments: [
    #"{"location":{"lat":5,"lon":6,"horizontalAccuracy":8},"beacons":[{"id":"§:1:2","rssi":-70,"#
      + #""proximity":"far","accuracy":-1}]}"#,
    #"{"lat":5,"lon":6,"accuracy":8,"beacons":[{"id":"§:1:2","rssi":-70,"accuracy":40.5}]}"#,
    #"[{"id":"§:1:2","rssi":-70,"accuracy":40.5,"coords":{"lat":5,"lon":6,"accuracy":8}}]"#,
    "id,rssi,accuracy,proximity,lat,lon,hacc\n§:1:2,-70,40.5,3,5,6,8\n",
    "proximity,major,minor,rssi,accuracy,lat,lon\n§,1,2,-70,8,5,6\n",
  ])
  func theRangeToABeaconIsNotTheAccuracyOfTheFix(text: String) throws {
    #expect(try Reading(text).summary == ["heard §:1:2 @5.0,6.0 ±8.0 -70dBm"])
  }

  @Test(arguments: [
    #"{"beacons":[{"rssi":-70,"last_seen":1711033440000,"ibeacon_data":{"uuid":"§","major":"1","minor":"2"}}]}"#,
    #"{"time":1711039999,"beacons":[{"id":"§:1:2","rssi":-70,"lastSeenAt":"2024-03-21T15:04:00Z"}]}"#,
    #"[{"id":"§:1:2","rssi":-70,"proximity":2,"accuracy":3.5,"timestamp":732726240}]"#,
  ])
  func anAppsOwnTimeIsRead(text: String) throws {
    #expect(try Self.log(text).summary == ["heard §:1:2 @5.0,6.0 -70dBm \(Self.time)"])
  }

  @Test(arguments: [
    ("battery", ["3.05", "3", "2.10"], ["3.05V", "3.0V", "2.1V"]),
    ("battery", ["85", "3", "0", "2950", "3,05 V"], ["85%", "3%", "0%", "2.95V", "3.05V"]),
    ("battery", ["85.0", "3.0"], ["85%", "3%"]), ("battery", ["87.5", "3.6"], ["88%", "4%"]),
    ("Battery (%)", ["3.4"], ["3%"]), ("Battery (mV)", ["2950"], ["2.95V"]),
    ("battery_voltage", ["3", "2,950 mV", "0"], ["3.0V", "2.95V", "-70dBm"]),
    ("battery", ["low", "255", "-1"], ["-70dBm", "-70dBm", "-70dBm"]),
    ("batteryLevel", ["0.85", "1"], ["-70dBm", "-70dBm"]),
  ])
  func aBatteryIsPercentOrVoltsAndNeverCostsTheSighting(
    header: String, cells: [String], read: [String]
  ) throws {
    let reading = try Self.log("id;rssi;\(header)\n" + cells.map { "§:1:2;-70;\($0)\n" }.joined())
    #expect(reading.summary.map { $0.components(separatedBy: " ").last } == read)
    #expect(reading.warnings.contains("left out") == read.contains("-70dBm"))
  }
}
