import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct IchnaeaTests {
  @Test func aReportBecomesASightingAtTheTimeThatItWasHeard() async throws {
    let fleet = try await Fleet()
    let eddystone = #"{"beaconType":0,"id1":"0x00112233445566778899","id2":"0x001122334455"}"#
    let report = """
      {"timestamp":1760000000000,"cellTowers":null,"position":{"latitude":55.3671,\
      "longitude":10.4307,"accuracy":6.5,"age":400,"speed":null,"source":"gps"},\
      "bluetoothBeacons":[\(eddystone),{"macAddress":"c2:00:00:00:00:02"},\(fleet.entry(7))]}
      """
    try await fleet.server.send("POST", "/v2/geosubmit", batch("items", [report, "null"]))
    let stored = try await fleet.server.get(fleet.path(7) + "/sightings")
    let expected: JSONValue = [
      "uuid": "\(fleet.uuid)", "major": 1, "minor": 7, "latitude": 55.3671, "longitude": 10.4307,
      "accuracy": 6.5, "rssi": -70, "observed_at": "2025-10-09T08:53:20.900Z",
      "mac": "c2:00:00:00:00:01",
    ]
    #expect(stored == ["sightings": [expected]])
  }

  @Test func anIdentityMayGoByItsOwnNamesAndNumbersMayBeText() async throws {
    let fleet = try await Fleet()
    let entry = #"{"uuid":"\#(fleet.uuid)","major":1,"minor":"7","signalStrength":"-70"}"#
    let reports = ["55.5", "NaN", "north"].map {
      #"{"timestamp":"1760000000000","position":{"latitude":"\#($0)","longitude":"10.5","#
        + #""accuracy":"6.5"},"bluetoothBeacons":[\#(entry)]}"#
    }
    try await fleet.server.send("POST", "/v2/geosubmit", batch("items", reports))
    let expected: JSONValue = [
      "uuid": "\(fleet.uuid)", "major": 1, "minor": 7, "latitude": 55.5, "longitude": 10.5,
      "accuracy": 6.5, "rssi": -70, "observed_at": "2025-10-09T08:53:20Z",
    ]
    #expect(try await fleet.server.get(fleet.path(7) + "/sightings") == ["sightings": [expected]])
    let reply = try await fleet.locate([entry]).successful()
    #expect(Point(location: reply).meters(to: Point(10.5, 55.5)) < 1)
  }

  @Test func reportsCutToMidnightAreNotTakenForRepeats() async throws {
    let fleet = try await Fleet()
    let reports = [10.0001, 10.0002, 10.0003].map {
      #"{"timestamp":1759968000000,"position":{"latitude":50,"longitude":\#($0)},"#
        + #""bluetoothBeacons":[\#(fleet.entry(1))]}"#
    }
    try await fleet.server.send("POST", "/v2/geosubmit", batch("items", reports))
    #expect(try await fleet.row(1).at("value.sightings") == 3)
  }

  @Test func aWideReportIsNotReadAgainForEachBeacon() async throws {
    let fleet = try await Fleet()
    let members = String(repeating: #""a":0,"#, count: 1_000_000)
    let entries = [String](repeating: fleet.entry(1), count: 25_000).joined(separator: ",")
    let report = #"{\#(members)"bluetoothBeacons":[\#(entries)]}"#
    let reply = try await fleet.server.call("POST", "/v2/geosubmit", batch("items", [report]))
    #expect(reply.status == 200)
  }

  @Test func aPhoneIsLocatedByBeaconsInService() async throws {
    let fleet = try await Fleet()
    try await fleet.register([
      fleet.item(1, at: Point(10, 50)), fleet.item(2, at: Point(10.0002, 50)),
      fleet.item(3, at: Point(10.0002, 50.0003), #""status":"retired""#), fleet.item(4),
    ])
    let reply = try await fleet.locate((1...5).map { fleet.entry($0) })
    #expect(Point(location: reply.json).meters(to: Point(10.0001, 50)) < 1)
    #expect(reply.json.at("accuracy").double ?? 0 > 0)
    #expect(try await fleet.locate((3...5).map { fleet.entry($0) }).status == 404)
  }

  @Test func aBeaconThatIsListedOftenCountsOnce() async throws {
    let fleet = try await Fleet()
    try await fleet.register([
      fleet.item(1, at: Point(10, 50)), fleet.item(2, at: Point(10.0002, 50)),
    ])
    let chatty = (0..<12).map { fleet.entry(1, signal: [-60, -80, 0][$0 % 3]) }
    let once = try await fleet.locate([fleet.entry(1), fleet.entry(2)]).successful()
    #expect(try await fleet.locate(chatty + [fleet.entry(2)]).json == once)
  }

  @Test(arguments: [
    ("/v1/geolocate", "", "404 geolocation notFound"),
    ("/v1/geolocate", #"{"considerIp":false,"bluetoothBeacons":null}"#, "404 geolocation notFound"),
    ("/v1/geolocate", "{", "400 global parseError"),
    ("/v1/geolocate?key=wrong", "{}", "401 usageLimits keyInvalid"),
    ("/v2/geosubmit", #"{"items":[]}"#, "401 usageLimits keyInvalid"),
    ("/v2/geosubmit?key=an+admin+key+for+the+tests", "{}", "400 global parseError"),
  ])
  func errorsHaveIchnaeasForm(target: String, body: String, expected: String) async throws {
    let reply = try await TestServer.shared().call("POST", target, body, key: nil)
    let (error, cause) = (reply.json.at("error"), reply.json.at("error.errors.0"))
    #expect("\(reply.status) \(cause.at("domain").text) \(cause.at("reason").text)" == expected)
    #expect(error.at("code").int == reply.status)
    #expect(!error.at("message").text.isEmpty && error.at("message") == cause.at("message"))
  }
}
