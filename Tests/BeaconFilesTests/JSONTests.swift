import BeaconContract
import BeaconFiles
import Foundation
import Testing

struct JSONTests {
  @Test(arguments: [
    #"[{"uuid":"§","major":1,"minor":2,"name":"A","lat":5.5,"lon":6.5}]"#,
    #"{"UUID":"§","Major":"1","Minor":2.0,"Name":"A","Latitude":"5.5","Longitude":6.5}"#,
    #"{"version":{"major":3,"minor":4},"data":{"devices":[{"proximity":"§","major":1,"minor":2,"#
      + #""alias":"A","lat":5.5,"lng":6.5}]}}"#,
    #"{"§:1:2":{"name":"A","location":{"lat":5.5,"lng":6.5}}}"#,
    #"[null,{"uuid":"§ ","major":1,"minor":2,"name":"A","lat":5.5,"lon":6.5}]"#,
    #"[{"uuidString":"§","bcnMajorCode":1,"bcn_minor":"2","osMinorVersion":null,"name":"A","#
      + #""location_lat":5.5,"location_lng":6.5}]"#,
    #"[{"id":"§:1:2","name":"A","geometry":{"type":"MultiPoint","coordinates":[[6.5,5.5]]}}]"#,
    #"{"§":{"1":{"2":{"name":"A","loc":[6.5,5.5]}}}}"#,
    #"{"sites":[{"name":"HQ","lat":1,"lon":1,"groups":[{"beacons":[{"minor":2,"name":"A","#
      + #""position":{"latitude":5.5,"longitude":6.5}}],"major":1}],"uuid":"§"}]}"#,
    #"{"region":{"uuid":"§"},"beacons":[{"major":1,"minor":2,"name":"A","lat":5.5,"lon":6.5}]}"#,
    #"[{"name":"A","settings":{"advertisers":{"ibeacon":[{"uuid":"§","major":1,"minor":2}]}},"#
      + #""geo":{"type":"Point","coordinates":[6.5,5.5]}}]"#,
    #"{"type":"FeatureCollection","features":[{"type":"Feature","geometry":{"type":"Point","#
      + #""coordinates":[6.5,5.5,9]},"properties":{"uuid":"§","major":1,"minor":2,"name":"A"}},"#
      + #"{"type":"Feature","geometry":null,"properties":{"name":"a wall"}}]}"#,
    #"[{"beaconName":"beacons/1!00112233445566778899aabbccddeeff00010002","description":"A","#
      + #""latLng":{"latitude":5.5,"longitude":6.5}}]"#,
    """
    // Ours.
    [ /* one */ {"uuid": "§", "major": 1, "minor": 2, "name": "A",
      "lat": 5.5, "lon": 6.5, "floor": NaN,},
    ]
    """,
  ])
  func findsTheRecordsWhereverTheySit(text: String) throws {
    #expect(try Reading(text).summary == ["§:1:2 A @5.5,6.5"])
  }

  @Test func keepsOtherFieldsWithTheirTypes() throws {
    let reading = try Reading(
      #"""
      {"lat": 1, "lon": 1, "floor": "099", "beacons": {
        "door": {"id": 7, "uuid": "§", "major": 1, "minor": 2, "status": "INSTALLED",
          "firmware": {"major": 4, "minor": 1}, "tags": ["a"], "position": {"x": 1.50, "y": 2}},
        "hall": {"uuid": "§", "major": 1, "minor": 3, "status": "offline"},
        "lift": {"uuid": "§", "major": 1}}}
      """#)
    #expect(
      reading.numbered == [
        #"2 §:1:2 floor 099 active {"id":7,"firmware":{"major":4,"minor":1},"tags":["a"],"#
          + #""position":{"x":1.50,"y":2},"key":"door"}"#,
        #"4 §:1:3 floor 099 {"key":"hall","status":"offline"}"#,
        "5 refused: the record has no minor",
      ])
    #expect(reading.warnings.contains("--column longitude=position.x"))
  }

  @Test func anInventoryWithSignalStrengthsIsStillBeacons() throws {
    let records = (1...5).map { #"{"id":"§:1:\#($0)","rssi":-44,"coorX":8,"coorY":9}"# }
    let reading = try Reading(records.joined(separator: "\n"))
    #expect(reading.summary.last == #"§:1:5 {"rssi":-44,"coorX":8,"coorY":9}"#)
    #expect(reading.warnings.contains("--column longitude=coorX"))
  }

  @Test func anInventoryWithTimesIsStillBeacons() throws {
    let records = (1...2).map { #"{"id":"§:1:\#($0)","rssi":-44,"time":1711033440,"firmware":1}"# }
    let reading = try Reading(records.joined(separator: "\n"))
    #expect(reading.summary.last == #"§:1:2 {"rssi":-44,"time":1711033440,"firmware":1}"#)
  }

  @Test func mapsNestedFields() throws {
    let reading = try Reading(#"[{"uuid":"§","major":1,"minor":2,"at":{"x":6,"y":5}}]"#) {
      $0.columns = [.longitude: "at.x", .latitude: "y"]
    }
    #expect(reading.summary == ["§:1:2 @5.0,6.0"])
  }

  @Test(arguments: [
    (
      #"[{"id":"§:1:1","lat":-Infinity,"lon":1},{"id":"§:1:2"}]"#,
      [#"refused: latitude "-Infinity" is not a number"#, "§:1:2"]
    ),
    (
      #"[["§",1,2]]"#,
      ["stopped: found no record with a uuid, major and minor"]
    ),
    (#"[{"id":"§:1:2","geometry":{"x":1,"y":2}}]"#, [#"§:1:2 {"geometry":{"x":1,"y":2}}"#]),
    (#"{"sightings":[{"id":"§:1:2","lat":1,"lon":2}]}"#, ["heard §:1:2 @1.0,2.0"]),
    ("[]", []), (#"{"update_seq":3,"rows":[]}"#, []),
    (
      "[{\"name\":\"A\"},\n7,\n{\"uuid\":\"§\",\"major\":1,\"minor\":2}]",
      [
        "refused: the record has no uuid, major or minor", #"refused: "7" is not a record"#,
        "§:1:2",
      ]
    ),
    (
      "[{\"uuid\":\"§\",\"major\":1,\"minor\":2},\n{\"uuid\" 1}]",
      ["§:1:2", #"stopped: line 2: not JSON: expected a colon, found "1""#]
    ),
    (
      "{\"uuid\":\"§\",\"major\":1\n{\"uuid\":\"§\",\"major\":1,\"minor\":2}\n",
      ["refused: not JSON: expected a comma or }, found the end", "§:1:2"]
    ),
    (
      #"[{"a":1}]"#,
      [
        #"stopped: line 1: found no record with a uuid, major and minor; the closest has the "#
          + #"fields "a"; name a column with --column uuid=HEADER, or give what every row shares "#
          + "with --uuid, --major and --minor"
      ]
    ),
    (String(repeating: "[", count: 99), ["stopped: line 1: nested deeper than the limit of 64"]),
  ])
  func saysWhatIsWrong(text: String, expected: [String]) throws {
    #expect(try Reading(text).summary == expected)
  }

  @Test func readingsInheritFromTheirScan() throws {
    let reading = try Reading(
      #"{"lat":5,"lon":6,"time":1711033440,"beacons":[{"id":"§:1:2","rssi":-70}]}"#)
    #expect(reading.summary == ["heard §:1:2 @5.0,6.0 -70dBm 2024-03-21T15:04:00Z"])
  }

  @Test func readsGeosubmit() throws {
    let reading = try Reading(
      #"""
      {"items":[
      {"timestamp":1711033440000,"wifiAccessPoints":[{"macAddress":"c2:00:00:00:00:02"}]},
      {"position":null,"bluetoothBeacons":[{"id1":"§","id2":"1","id3":"1"}]},
      {"timestamp":1711033440000,"position":{"latitude":5,"longitude":6},
       "bluetoothBeacons":[{"beaconType":533,"id1":"§","id2":"1","id3":"2","signalStrength":-71}]}]}
      """#)
    #expect(
      reading.numbered == [
        "3 refused: the report has no position",
        "4 heard §:1:2 @5.0,6.0 -71dBm 2024-03-21T15:04:00Z",
      ])
  }

  @Test func readsGatewayLines() throws {
    let reading = try Reading(
      #"""
      home/gateway/LWT online
      home/gateway/BTtoMQTT/C2 {"id":"C2:00:00:00:00:01","rssi":-70,"model_id":"IBEACON",\#
      "uuid":"00112233445566778899aabbccddeeff","major":1,"minor":2,"txpower":-59}
      home/gateway/BTtoMQTT/C3 {"id":"C2:00:00:00:00:09","rssi":-90,"tempc":20}
      espresense/rooms/hall/status online
      {"id":"iBeacon:§-1-3","mac":"c20000000002","rssi":-70.6,"rssi@1m":-65,"batt":80}
      {"_type":"beacon","desc":"A","uuid":"§","major":1,"minor":4,"tst":1711033440,"rssi":-60,"acc":2}
      """#
    ) { $0.position = try Coordinate(longitude: 6, latitude: 5) }
    #expect(
      reading.numbered == [
        "2 heard §:1:2 @5.0,6.0 -70dBm tx-59 c2:00:00:00:00:01",
        "5 heard §:1:3 @5.0,6.0 -71dBm tx-65 c2:00:00:00:00:02 80%",
        "6 heard §:1:4 @5.0,6.0 -60dBm 2024-03-21T15:04:00Z A",
      ])
  }

  @Test(arguments: [
    #"""
    {"elements":[{"type":"node","id":9,"lat":5.5,"lon":6.5,"tags":{"indoormark":"beacon",
      "name":"A & B","level":"-1","beacon:uuid":"§","beacon:major":"1","beacon:minor":"2"}},
     {"type":"node","id":10,"lat":1,"lon":1,"tags":{"indoormark":"beacon","beacon:type":"qr"}},
     {"type":"node","id":11,"lat":1,"lon":1,"tags":{"door":"yes"}}]}
    """#,
    #"""
    <?xml version="1.0"?><!-- <node> --><osm version="0.6"><node id="8" lat="1" lon="1"/>
    <node id='9' lat='5.5' lon='6.5'><tag k="indoormark" v="beacon"/><tag k="name" v="A &amp; &#66;"/>
      <tag k="level" v="-1"/><tag k="beacon:uuid" v="§"/><tag k="beacon:major" v="1"/>
      <tag k="beacon:minor" v="2" /></node>
    <node id="10" lat="1" lon="1"><tag k="indoormark" v="beacon"/></node>
    <node id="11" lat="1" lon="1"><tag k="door" v="yes"/></node></osm>
    """#,
  ])
  func readsOpenStreetMap(text: String) throws {
    #expect(
      try Reading(text).summary == [
        #"§:1:2 A & B @5.5,6.5 floor -1 {"type":"node","id":9,"indoormark":"beacon"}"#,
        "refused: the record has no uuid, major or minor",
      ])
  }

  @Test func readsCouchDBDumps() throws {
    let dump = #"""
      {"total_rows":4,"offset":0,"rows":[
      {"id":"a","key":"a","value":{"rev":"1-a"},"doc":{"_id":"a","_rev":"1-a","n":12345678901234567890}},
      {"id":"b","key":"b","value":{"rev":"2-b","deleted":true},"doc":null},
      {"id":"c","key":"c","doc":{"_id":"c","_rev":"1-c","uuid":"§","major":1,"minor":2,"latitude":0,"longitude":0}},
      {"id":"d","key":"d","doc":{"_id":"d","_rev":"1-d","_attachments":{}}}]}
      """#
    let (first, last) = (
      #"{"_id":"a","n":12345678901234567890}"#,
      #"{"_id":"d"}"#
    )
    let harvested = #"{"_id":"c","uuid":"§","major":1,"minor":2,"latitude":0,"longitude":0}"#
    #expect(try Reading(dump).summary == [first, harvested, last])
    #expect(
      try Reading(dump) { $0.kind = .beacons }.summary
        == [first, #"new §:1:2 {"_id":"c"}"#, last])

    let point = #"{"type":"Point","coordinates":[1,2]}"#
    let answer =
      #"{"rows":[{"id":"a","bbox":[1,2,1,2],"geometry":\#(point),"value":{"name":"a"}}]}"#
    #expect(try Reading(answer).summary == [#"{"_id":"a","name":"a","geometry":\#(point)}"#])
    let bare = try Reading(#"{"rows":[{"id":"a","key":"a","value":{"rev":"1-a"}}]}"#)
    #expect(bare.failure?.contains("include_docs=true") == true)

    let nameless = try Reading(#"{"docs":[{"n":1},{"n":2},{"n":1}]}"#).summary
    #expect(
      nameless.count == 3 && nameless[0] == nameless[2]
        && Set(nameless.map { $0.prefix(40) }).count == 2)
  }
}
