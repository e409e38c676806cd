import Foundation
import Gzip
import RestMapping
import TestServer
import TestSupport
import Testing

/// Faults that similar systems have shipped.
@Suite struct KnownFaultTests {
  private let here = Point(10, 50)
  private let position = #""position":{"latitude":50,"longitude":10,"accuracy":6.5,"age":400}"#

  @Test(arguments: [true, false])
  func oneUselessReportDoesNotSinkABatch(hasBeacons: Bool) async throws {
    let fleet = try await Fleet()
    let useless =
      hasBeacons ? #"{"position":null,"bluetoothBeacons":[\#(fleet.entry(2))]}"# : "{\(position)}"
    let good = [1, 3].map { #"{\#(position),"bluetoothBeacons":[\#(fleet.entry($0))]}"# }
    let reply = try await fleet.server.call(
      "POST", "/v2/geosubmit", batch("items", [good[0], useless, good[1]]))
    #expect((reply.status, reply.text) == (200, "{}\n"))
    #expect(try await fleet.list().minors == [1, 3])
    #expect(try await fleet.server.get("/v1/count?bbox=0,0,0,0") == ["count": 0])
  }

  @Test func aStumblersBacklogIsTakenWholeAndCountedOnce() async throws {
    let fleet = try await Fleet()
    let key = try await fleet.server.makeKey("submit").secret
    let wifi = (10..<50).map { #"{"macAddress":"02:00:00:00:00:\#($0)","signalStrength":-80}"# }
      .joined(separator: ",")
    let reports = (0..<950).map {
      #"{"timestamp":\#(1_760_000_000_000 + $0 * 1_000),\#(position),"#
        + #""wifiAccessPoints":[\#(wifi)],"bluetoothBeacons":[\#(fleet.entry(1))]}"#
    }
    let body = Gzip.compress(Array(batch("items", reports).utf8))
    for _ in 0..<2 {
      let connection = try await RawConnection(port: fleet.server.port)
      try await connection.send(
        "POST /v2/geosubmit?key=\(key) HTTP/1.1\r\nHost: localhost\r\nContent-Encoding: gzip\r\n"
          + "Content-Type: application/json\r\nTransfer-Encoding: chunked\r\n\r\n")
      for chunk in [body[..<100], body[100...], []] {
        try await connection.send(
          Array("\(String(chunk.count, radix: 16))\r\n".utf8) + chunk + [13, 10])
      }
      #expect(try await connection.readReply().status == 200)
    }
    #expect(try await fleet.row(1).at("value.sightings") == 950)
  }

  @Test func majorAndMinorAreUnsignedAndNeverWrapped() async throws {
    let fleet = try await Fleet()
    let items = [41_264, -24_272, 65_536].map {
      #"{"uuid":"\#(fleet.uuid)","major":\#($0),"minor":65535,"latitude":50,"longitude":10}"#
    }
    #expect(try await fleet.report(items).at("rejected").list.map { $0.at("index") } == [1, 2])
    let listed = try await fleet.list()
    #expect(listed.ids == ["\(fleet.uuid):41264:65535"])
    #expect(
      [listed.at("rows.0.value.major"), listed.at("rows.0.value.minor")] == [41_264, 65_535])
  }

  @Test func anAdvertisementIsBigEndian() async throws {
    let fleet = try await Fleet()
    let frame = "4c00021500112233445566778899aabbccddeeff01020304c5"
    try await fleet.report([#"{"advertisement":"\#(frame)","latitude":50,"longitude":10}"#])
    let raw = try await fleet.server.get(
      "/v1/beacons/00112233-4455-6677-8899-aabbccddeeff:258:772/sightings")
    #expect(["major", "minor", "tx_power"].map { raw.at("sightings.0.\($0)") } == [258, 772, -59])
  }

  @Test func anRSSIOf127DoesNotPullTheEstimate() async throws {
    let fleet = try await Fleet()
    let sound = (0..<5).map { fleet.item(1, at: here, observed(minutes: $0) + #","rssi":-70"#) }
    let odd = fleet.item(1, at: Point(10.0005, 50), observed(minutes: 5) + #","rssi":127"#)
    #expect(try await fleet.report(sound + [odd]).at("accepted") == 6)
    #expect(try await Point(row: fleet.row(1)).meters(to: here) <= 6)
  }

  @Test func anRSSIOfZeroIsNotTheStrongest() async throws {
    let fleet = try await Fleet()
    let other = Point(10.0005, 50)
    try await fleet.register([fleet.item(1, at: here), fleet.item(2, at: other)])
    let reply = try await fleet.locate([fleet.entry(1, signal: 0), fleet.entry(2, signal: -60)])
    let phone = Point(location: reply.json)
    #expect(phone.meters(to: here) >= phone.meters(to: other))
  }

  @Test(arguments: [1, 15]) func aRotatingMACIsOneBeacon(minutesApart: Int) async throws {
    let fleet = try await Fleet()
    try await fleet.report(
      (10..<40).map {
        fleet.item(
          2, at: here, observed(minutes: $0 * minutesApart) + #","mac":"c2:00:00:00:00:\#($0)""#)
      })
    let rows = try await fleet.list().rows
    #expect(rows.map { $0.at("value.sightings") } == [30])
    #expect(rows.map { $0.at("value.flags") } == [.null])
  }

  @Test func manyDevicesWithOneIdentityAreFlaggedAndLocateNobody() async throws {
    let fleet = try await Fleet()
    try await fleet.report(
      (0..<100).map { turn in
        let device = turn % 20
        let point = Point(10 + Double(device % 5) * 1e-4, 50 + Double(device / 5) * 1e-4)
        let mac = #","rssi":-70,"mac":"c2:00:00:00:00:\#(10 + device)""#
        return fleet.item(0, at: point, observed(minutes: turn) + mac)
      })
    #expect(try await fleet.row(0).at("value.flags") == ["shared"])
    #expect(try await fleet.locate([fleet.entry(0)]).status == 404)
  }

  @Test func twinsAreNotAveraged() async throws {
    let fleet = try await Fleet()
    try await fleet.report(
      (0..<10).map {
        fleet.item(0, at: Point($0 % 2 == 0 ? 10 : 20, 50), observed(minutes: 3 * $0))
      })
    #expect(try await fleet.row(0).at("value.flags") == ["shared"])
    #expect(try await fleet.server.get(spatial + "?bbox=14,49,16,51").rows.isEmpty)
  }

  @Test func aMovedBeaconMovesAndIsNeverInBetween() async throws {
    let fleet = try await Fleet()
    let there = Point(10, 50.1)
    try await fleet.report((0..<50).map { fleet.item(1, at: here, observed(minutes: $0 * 800)) })
    for day in 155..<160 {
      try await fleet.report([fleet.item(1, at: there, observed(minutes: day * 1_440))])
      #expect(try await [here, there].contains(Point(row: fleet.row(1))))
    }
    let row = try await fleet.row(1)
    #expect(Point(row: row) == there)
    #expect(row.at("value.flags") == ["moved"])
  }

  @Test func aBoxAcross180IsNotItsComplement() async throws {
    let fleet = try await Fleet()
    try await fleet.register(
      [179.5, -179.5, 0].enumerated().map { fleet.item($0, at: Point($1, -17)) })
    #expect(try await fleet.server.get("/v1/beacons?bbox=179,-18,-179,-16").minors == [0, 1])
  }

  @Test func nearestIsByMetresAndNotByDegrees() async throws {
    let fleet = try await Fleet()
    try await fleet.register([
      fleet.item(1, at: Point(10, 60.0007)), fleet.item(2, at: Point(10.001, 60)),
    ])
    let near = try await fleet.server.get("/v1/beacons?lat=60&lon=10&radius=1000")
    #expect(near.minors == [2, 1])
    #expect(near.rows.map { (($0.at("distance").double ?? 0) * 10).rounded() } == [556, 778])
  }

  @Test func aPointWithAHeightBreaksNoQuery() async throws {
    let server = try await TestServer.shared()
    let id = uniquePrefix()
    try await server.put(id, #"{"geometry":{"type":"Point","coordinates":[1,2,3]}}"#)
    let row = try await server.get(spatial + "?bbox=0,0,3,3").rows.first { $0.at("id").text == id }
    #expect(row?.at("geometry.coordinates") == [1, 2])
  }

  @Test func noMoreRegionsAreGivenThanIOSCanMonitor() async throws {
    var fleets: [Fleet] = []
    for _ in 0..<25 { fleets.append(try await Fleet()) }
    let items = (0..<100).map { fleets[$0 % 25].item($0, at: Point(-70, -60 + Double($0) * 1e-4)) }
    try await fleets[0].register(items)
    let all = try await fleets[0].server.get("/v1/regions?lat=-60&lon=-70")
    #expect(all.at("regions").list.map { $0.at("uuid").text } == fleets.prefix(20).map(\.uuid))
    #expect(all.at("more") == true)
    #expect(all.at("regions.1") == ["uuid": "\(fleets[1].uuid)", "distance": 11.12, "beacons": 4])
    let close = try await fleets[0].server.get("/v1/regions?lat=-60&lon=-70&radius=30")
    #expect(close.at("regions").list.count == 3)
    #expect(close.at("more") == false)
  }
}
