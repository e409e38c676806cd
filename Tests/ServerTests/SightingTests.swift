import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct SightingTests {
  private let here = Point(10, 50)

  @Test func anAcknowledgedSightingIsInTheVeryNextQuery() async throws {
    let fleet = try await Fleet()
    for minor in 0..<20 {
      try await fleet.report([fleet.item(minor, at: Point(21.0122, 45.25))])
      let found = try await fleet.server.get(spatial + "?bbox=21,45,22,46")
      #expect(found.ids.contains(fleet.id(minor)))
    }
  }

  @Test func aRowHasTheDocumentedShape() async throws {
    let server = try await TestServer.shared()
    let heard = ["2026-03-09T09:30:12.5+01:00", "2026-03-01T10:00:00Z"].map {
      #"{"uuid":"B9407F30F5F8466EAFF925556B57FE6D","major":41264,"minor":258,"latitude":-45.25,"#
        + #""longitude":21.0122,"rssi":-60,"accuracy":5,"observed_at":"\#($0)"}"#
    }
    try await server.send("POST", "/v1/sightings", batch("sightings", heard))
    let row = try await server.get(spatial + "?bbox=21,-46,22,-45").at("rows.0")
    let accuracy = row.at("value.accuracy")
    #expect(accuracy.double ?? 0 > 0)
    let uuid = "b9407f30-f5f8-466e-aff9-25556b57fe6d"
    #expect(
      row.description == """
        {"id":"\(uuid):41264:258","bbox":[21.0122,-45.25,21.0122,-45.25],\
        "geometry":{"type":"Point","coordinates":[21.0122,-45.25]},\
        "value":{"name":"estimote","uuid":"\(uuid)","major":41264,"minor":258,"status":"active",\
        "source":"estimated","accuracy":\(accuracy),"sightings":2,\
        "first_seen":"2026-03-01T10:00:00Z","last_seen":"2026-03-09T08:30:12.500Z"}}
        """)
    #expect(try await server.get("/v1/beacons/\(uuid.uppercased()):41264:258") == row)
  }

  @Test func eachBadItemIsRejectedAloneAndWithItsCause() async throws {
    let fleet = try await Fleet()
    let bad = [
      ("5", "object"), (fleet.item(1), "longitude"), (fleet.item(1, at: Point(0, 0)), "0,0"),
      (fleet.item(1, at: Point(10, 91)), "latitude"), (fleet.item(65_536, at: here), "minor"),
      (fleet.item(1, at: here, #""accuracy":-1"#), "accuracy"),
      (fleet.item(1, at: here, #""observed_at":"2999-01-01T00:00:00Z""#), "future"),
      (fleet.item(1, at: here, #""observed_at":"2025-02-30T00:00:00Z""#), "observed_at"),
      (fleet.item(1, at: here, #""battery":101"#), "battery"),
      (fleet.item(1, at: here, #""rssi":-1e9"#), "rssi"),
      (fleet.item(1, at: here, #""tx_power":40000"#), "tx_power"),
      (fleet.item(1, at: here, #""mac":"c2:00""#), "MAC"),
      (fleet.item(1, at: here, #""name":"a\u0000""#), "NUL"),
      (#"{"uuid":"xyz","major":1,"minor":1,"latitude":1,"longitude":1}"#, "uuid"),
      (#"{"advertisement":"4c000215","latitude":1,"longitude":1}"#, "advertisement"),
    ]
    let good = fleet.item(2, at: here, observed(minutes: 0))
    let receipt = try await fleet.report(bad.map(\.0) + [good, good])
    #expect([receipt.at("accepted"), receipt.at("duplicates")] == [1, 1])
    let rejected = receipt.at("rejected").list
    #expect(rejected.map { $0.at("index").int } == Array(bad.indices))
    for (rejection, item) in zip(rejected, bad) {
      #expect(rejection.at("reason").text.contains(item.1))
    }
    #expect(try await fleet.list().minors == [2])
  }

  /// A poor fix is in no evidence, so its repeat is later than all of that, and seems to be new.
  @Test func aRepeatThatSeemsNewIsCountedOnceAndCostsItsNeighboursNothing() async throws {
    let fleet = try await Fleet()
    let poor = fleet.item(1, at: here, #""accuracy":500,"# + observed(minutes: 5))
    try await fleet.report([fleet.item(1, at: here, observed(minutes: 0)), poor])
    let receipt = try await fleet.report([poor, fleet.item(2, at: here, observed(minutes: 5))])
    #expect([receipt.at("accepted"), receipt.at("duplicates")] == [1, 1])
    #expect(try await fleet.list().at("rows").list.map { $0.at("value.sightings") } == [2, 1])
  }

  @Test func aPoorFixIsCountedButPlacesNothing() async throws {
    let fleet = try await Fleet()
    try await fleet.report([fleet.item(1, at: here, #""accuracy":100.5"#)])
    let row = try await fleet.row(1)
    #expect(row["geometry"] == .null)
    #expect(row.at("value.sightings") == 1)
    #expect(try await !fleet.server.get(spatial + "?bbox=9,49,11,51").ids.contains(fleet.id(1)))
    try await fleet.report([fleet.item(1, at: Point(11, 51), #""accuracy":100"#)])
    #expect(try await Point(row: fleet.row(1)) == Point(11, 51))
  }

  @Test func aSightingNamesOnlyABeaconThatHasNoName() async throws {
    let fleet = try await Fleet()
    try await fleet.register([fleet.item(1, #""name":"owner's""#), fleet.item(3)])
    for name in ["first", "second"] {
      try await fleet.report([1, 2].map { fleet.item($0, at: here, #""name":"\#(name)""#) })
    }
    let names = try await fleet.list().rows.map { $0.at("value.name").text }
    #expect(names == ["owner's", "first", fleet.id(3)])
  }

  @Test func theOrderOfSightingsAndTheirRepeatsChangeNothing() async throws {
    var rows: [JSONValue] = []
    for seed in [1, 2] as [UInt64] {
      let fleet = try await Fleet()
      var random = SeededGenerator(seed: 7)
      let items = (0..<200).map { minute in
        let point = Point(10 + .random(in: 0...3e-4, using: &random), 50)
        let rssi = Int.random(in: -95...(-50), using: &random)
        return fleet.item(1, at: point, observed(minutes: minute) + #","rssi":\#(rssi)"#)
      }
      random = SeededGenerator(seed: seed)
      let shuffled = items.shuffled(using: &random)
      try await fleet.report(Array(shuffled[..<120]))
      let receipt = try await fleet.report(shuffled)
      #expect([receipt.at("accepted"), receipt.at("duplicates")] == [80, 120])
      rows.append(try await fleet.row(1))
    }
    for path in ["geometry", "value.accuracy", "value.sightings", "value.last_seen"] {
      #expect(rows[0].at(path) == rows[1].at(path))
    }
  }

  @Test func racingCopiesOfOneBatchAreCountedOnce() async throws {
    let fleet = try await Fleet()
    let items = (0..<30).map { fleet.item($0 % 3, at: here, observed(minutes: $0)) }
    let receipts = try await concurrently(8) { _ in try await fleet.report(items) }
    #expect(receipts.compactMap { $0.at("accepted").int }.reduce(0, +) == 30)
    #expect(try await fleet.list().rows.map { $0.at("value.sightings") } == [10, 10, 10])
  }

  @Test func rawSightingsArePagedNewestFirst() async throws {
    let fleet = try await Fleet()
    // Pairs share a time, so a page can end inside one.
    let items = (0..<14).map {
      fleet.item(1, at: here, observed(minutes: $0 / 2) + #","rssi":\#(-50 - $0)"#)
    }
    try await fleet.report(items)
    let pages = try await fleet.server.pages(fleet.path(1) + "/sightings?limit=3")
    let sightings = pages.flatMap { $0.at("sightings").list }
    let times = sightings.map { $0.at("observed_at").text }
    #expect(pages.count == 5)
    #expect(times == times.sorted(by: >))
    #expect(sightings.compactMap { $0.at("rssi").int }.sorted() == Array(-63...(-50)))
    #expect(try await fleet.server.call("GET", fleet.path(2) + "/sightings").status == 404)
  }
}
