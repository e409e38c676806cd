import BeaconContract
import Foundation
import RestMapping
import RestRouting
import SpatialIndex
import TestSupport
import Testing

@testable import BeaconRegistry

struct SearchTests {
  @Test func propertiesAndSearchesFindWhatOwnersWrote() async throws {
    let server = try await InMemoryServer()
    let records: [JSONValue] = [
      ["name": "Door", "floor": "2", "properties": ["room": "ICU 3", "beds": 12]],
      ["name": "icu lift", "floor": 2, "properties": ["room": "", "tags": ["a", "Ärzte"]]],
      ["name": "Old", "floor": "9", "status": "retired", "properties": ["gone": true]],
    ]
    for (minor, record) in zip(1..., records) {
      try await server.send(.put, InMemoryServer.path(minor), record)
    }
    for minor in [4, 40] { try await server.report(minor, [["latitude": 45, "longitude": 21]]) }
    let uuid = InMemoryServer.uuid
    let cases: [(String, [Int])] = [
      ("property.room=ICU+3", [1]), ("property.room=icu+3", []), ("property.beds=12", [1]),
      ("property.room=", [2, 4, 40]), ("property.tags=a", [2]),
      ("property.room=ICU+3&property.beds=13", []), ("property.gone=true&status=retired", [3]),
      ("q=iCu", [1, 2]), ("q=%C3%A4RZ", [2]), ("q=room", []), ("q=1:4", [4]), ("q=1:1", [1]),
      ("q=\(uuid.uppercased())", [1, 2, 4, 40]), ("q=\(uuid):1:2", [2]),
      ("registered=true", [1, 2]), ("registered=false", [4, 40]),
    ]
    for (query, minors) in cases {
      let rows = try await server.send(.get, "/v1/beacons?\(query)")["rows"]?.array
      #expect(rows?.map { $0["value"]?["minor"]?.int } == minors, "\(query)")
    }
    for query in ["property=1", "property.a=1&property.a=2", "registered=yes"] {
      #expect(try await server.call(.get, "/v1/count?\(query)").status == 400)
    }

    try await server.send(.patch, InMemoryServer.path(4), ["name": "Claimed"])
    try await server.send(.delete, InMemoryServer.path(2))
    #expect(try await server.send(.get, "/v1/count?registered=false")["count"] == 1)
    let facets = try await server.send(.get, "/v1/facets")
    #expect(facets["floors"] == [["floor": "2", "beacons": 1]])
    #expect(
      facets["properties"] == [["name": "beds", "beacons": 1], ["name": "room", "beacons": 1]])
  }

  /// On a server that saw each change, and on one that read the outcome when it started.
  @Test func everyShortCutGivesWhatReadingAllBeaconsGives() async throws {
    var random = SeededGenerator(seed: 3)
    let writer = try await InMemoryServer()
    for count in [2_000, 300] {
      let beacons = (0..<count).map { _ in random.registration() }
      let receipt = try await writer.send(.post, "/v1/beacons", ["beacons": .array(beacons)])
      #expect(receipt["rejected"] == [])
      for beacon in beacons.prefix(10) {
        try await writer.call(.delete, "/v1/beacons/\(beacon["id"]?.string ?? "")")
      }
    }
    for minor in 0..<5 { try await writer.report(minor, [["latitude": 45, "longitude": 21]]) }
    let changed = try await writer.registry.snapshot()
    let fresh = try await InMemoryServer(database: writer.database).registry.snapshot()
    var all: [BeaconEntry] = []
    changed.index.beaconsByID.forEach(after: nil) {
      all.append($0)
      return true
    }
    let rows = all.map { (row: $0.row, isRegistered: $0.isRegistered) }

    var answered = 0
    for round in 0..<100 {
      let (snapshot, filter) = (round % 2 == 0 ? changed : fresh, try random.filter())
      let expected = rows.filter {
        filter.matches($0.row) && filter.isRegistered ?? $0.isRegistered == $0.isRegistered
      }.map(\.row)
      if !expected.isEmpty { answered += 1 }
      try await compare(snapshot, filter, with: expected, around: random.coordinate())
    }
    #expect(answered > 50)

    let listed = rows.map(\.row).filter { $0.status != .retired }
    for snapshot in [changed, fresh] {
      let floors = snapshot.facets.floors.map { ($0.floor, $0.beacons) }
      #expect(
        Dictionary(uniqueKeysWithValues: floors)
          == Dictionary(listed.compactMap(\.floor).map { ($0, 1) }, uniquingKeysWith: +))
      #expect(
        snapshot.facets.properties.map(\.beacons) == [listed.count { !$0.properties.isEmpty }])
      for _ in 0..<10 {
        let center = try random.coordinate()
        var met: Set<UUID> = []
        let nearest = Self.byDistance(listed, from: center).map(\.uuid)
          .filter { met.insert($0).inserted }
        let regions = try await snapshot.regions(in: Vicinity(center: center))
        #expect(regions.regions.map(\.uuid) == Array(nearest.prefix(20)) && regions.more)
      }
    }
  }

  @Test func uuidsOnOneSpotAreRegionsInTheirOwnOrder() async throws {
    let server = try await InMemoryServer()
    let uuids = (UInt8(0)..<60).map { UUID(bytes: [UInt8](repeating: $0, count: 16)) }
    let beacons = (0..<300).map { number -> JSONValue in
      let id = BeaconID(uuid: uuids[number * 7 % 60], major: 1, minor: UInt16(number))
      return ["id": .string(id.description), "latitude": 45, "longitude": 21]
    }
    try await server.send(.post, "/v1/beacons", ["beacons": .array(beacons)])
    let center = try Coordinate(longitude: 21, latitude: 46)
    let snapshot = try await server.registry.snapshot()
    let regions = try await snapshot.regions(in: Vicinity(center: center))
    #expect(regions.regions.map(\.uuid) == Array(uuids.prefix(20)) && regions.more)
    let near = try await snapshot.regions(in: Vicinity(center: center, meters: 1_000))
    #expect(near.regions.isEmpty && !near.more)
  }

  private func compare(
    _ snapshot: Snapshot, _ filter: BeaconFilter, with expected: [Beacon], around center: Coordinate
  ) async throws {
    let name = Comment(rawValue: filter.query.encoded)
    func twoPages(_ vicinity: Vicinity?) async throws -> [BeaconID] {
      let (first, next) = try await snapshot.page(
        BeaconQuery(filter: filter, vicinity: vicinity, limit: 7))
      guard let next else { return first.map(\.entry.id) }
      let query = BeaconQuery(filter: filter, vicinity: vicinity, limit: 30, after: next)
      return try await (first + snapshot.page(query).matches).map(\.entry.id)
    }
    #expect(try await snapshot.count(filter) == expected.count, name)
    #expect(try await twoPages(nil) == expected.prefix(37).map(\.id), name)
    let nearest = Array(Self.byDistance(expected, from: center).prefix(37))
    #expect(try await twoPages(Vicinity(center: center)) == nearest, name)

    var query = ClusterQuery(filter: filter, zoom: 9)
    let since = SeededGenerator.day(5)
    query.silentSince = since
    let clusters = try await snapshot.clusters(query)
    #expect(clusters.count == expected.count { $0.coordinate != nil }, name)
    let due = expected.filter(BeaconFilter(status: filter.status, needsVisitSince: since).matches)
    for cluster in clusters.clusters {
      #expect(cluster.needsVisit == due.count { $0.coordinate.map(cluster.bbox.contains) == true })
    }
  }

  private static func byDistance(_ beacons: [Beacon], from center: Coordinate) -> [BeaconID] {
    beacons.compactMap { beacon in beacon.coordinate.map { (center.meters(to: $0), beacon.id) } }
      .sorted(by: <).map(\.1)
  }
}

extension SeededGenerator {
  fileprivate static func day(_ number: Int) -> Date {
    Date(timeIntervalSince1970: 1_750_000_001 + 86_400 * Double(number))
  }

  private mutating func number(_ range: Range<Int>) -> Int { .random(in: range, using: &self) }

  private mutating func rarely<Value>(_ make: (inout Self) throws -> Value) rethrows -> Value? {
    number(0..<9) == 0 ? try make(&self) : nil
  }

  /// Three large fleets, and forty small ones.
  private mutating func id() -> BeaconID {
    let fleet = UInt8(rarely { $0.number(3..<43) } ?? number(0..<3))
    return BeaconID(
      uuid: UUID(bytes: [fleet] + [UInt8](repeating: 7, count: 15)), major: UInt16(number(0..<2)),
      minor: UInt16(number(0..<500)))
  }

  fileprivate mutating func coordinate() throws -> Coordinate {
    try Coordinate(
      longitude: .random(in: 20...21, using: &self), latitude: .random(in: 45...46, using: &self))
  }

  fileprivate mutating func registration() -> JSONValue {
    let id = id()
    var record: JSONObject = [
      "id": .string(id.description), "name": .string("Café \(number(0..<3_000))"),
      "status": rarely { _ in "retired" } ?? rarely { _ in "planned" } ?? "active",
      "floor": .string("F\(id.minor / 50)"),
      "properties": ["room": rarely { .string("R-\($0.number(0..<20))") } ?? .null],
    ]
    // Whole stretches of ids are alike, so that some nodes are too.
    let heard = Self.day(id.minor < 400 ? Int(id.minor) / 40 : number(0..<10))
    record["observed"] = [
      "sightings": 1, "last_seen": .string(ISO8601.string(from: heard)),
      "battery": number(0..<60) == 0 ? 5 : 90,
    ]
    if number(0..<20) > 0, let place = try? coordinate() {
      (record["longitude"], record["latitude"]) = (.of(place.longitude), .of(place.latitude))
    }
    return .object(record)
  }

  fileprivate mutating func filter() throws -> BeaconFilter {
    var filter = BeaconFilter(
      floor: rarely { "F\($0.number(0..<11))" },
      status: rarely { Beacon.Status.allCases[$0.number(0..<3)] },
      flag: rarely { _ in .lowBattery },
      name: rarely { "É \($0.number(0..<300))" })
    if number(0..<3) == 0 {
      let (corner, size) = (try coordinate(), Double(number(1..<8)) / 10)
      filter.box = try BoundingBox(
        west: corner.longitude - size, south: corner.latitude - size, east: corner.longitude + size,
        north: corner.latitude + size)
    }
    if number(0..<3) == 0 { filter.needsVisitSince = Self.day(number(0..<11)) }
    let id = id()
    if number(0..<5) == 0 { filter.uuid = id.uuid }
    (filter.major, filter.isPlaced) = (rarely { _ in id.major }, rarely { $0.number(0..<2) == 0 })
    filter.isRegistered = rarely { $0.number(0..<2) == 0 }
    filter.search = rarely {
      ["\(id.major):\(id.minor)", "\(id.uuid)", "r-1", "7"][$0.number(0..<4)]
    }
    filter.properties["room"] = rarely { $0.number(0..<4) == 0 ? "" : "R-\($0.number(0..<20))" }
    return filter
  }
}
