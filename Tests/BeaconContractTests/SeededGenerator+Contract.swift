import BeaconContract
import Foundation
import TestSupport

extension SeededGenerator {
  mutating func flip() -> Bool { .random(using: &self) }
  mutating func integer(_ range: ClosedRange<Int>) -> Int { .random(in: range, using: &self) }
  mutating func part() -> UInt16 { .random(in: 0...UInt16.max, using: &self) }
  mutating func pick<Value>(_ values: [Value]) -> Value { values[integer(0...values.count - 1)] }

  mutating func maybe<Value>(_ make: (inout Self) throws -> Value) rethrows -> Value? {
    flip() ? try make(&self) : nil
  }

  /// Often an edge, or small enough to be printed with an exponent.
  mutating func number(_ range: ClosedRange<Double>) -> Double {
    let any = Double.random(in: range, using: &self)
    return pick([any, any, any, any * 1e-12, range.lowerBound, range.upperBound])
  }

  mutating func text() -> String {
    let pieces = [
      "a", "Z", " ", "+", "&", "=", "%", "%2F", "/", "?", "#", "\"", "\n", "é", "🛰", ".",
    ]
    return (0..<integer(0...6)).map { _ in pick(pieces) }.joined()
  }

  mutating func time() -> Date {
    Date(timeIntervalSince1970: Double(integer(0...14_000_000_000)) / 8)
  }

  mutating func beaconID() -> BeaconID {
    let bytes = (0..<16).map { _ in UInt8(integer(0...255)) }
    return BeaconID(uuid: UUID(bytes: bytes), major: part(), minor: part())
  }

  mutating func coordinate() throws -> Coordinate {
    try Coordinate(longitude: number(-180...180), latitude: number(-90...90))
  }

  mutating func vicinity() throws -> Vicinity {
    try Vicinity(center: coordinate(), meters: maybe { $0.number(0...1e9) })
  }

  mutating func box() throws -> BoundingBox {
    let (first, second) = try (coordinate(), coordinate())
    return try BoundingBox(
      west: first.longitude, south: min(first.latitude, second.latitude), east: second.longitude,
      north: max(first.latitude, second.latitude))
  }

  mutating func filter() throws -> BeaconFilter {
    var filter = try BeaconFilter(
      box: maybe { try $0.box() }, uuid: maybe { $0.beaconID().uuid }, major: maybe { $0.part() },
      minor: maybe { $0.part() }, floor: maybe { $0.text() },
      status: maybe { $0.pick(Beacon.Status.allCases) }, flag: maybe { $0.pick(Beacon.Flag.known) },
      name: maybe { $0.text() }, seenBefore: maybe { $0.time() }, seenAfter: maybe { $0.time() },
      needsVisitSince: maybe { $0.time() })
    filter.isPlaced = maybe { $0.pick([true, false]) }
    filter.isRegistered = maybe { $0.flip() }
    filter.search = maybe { $0.text() }
    for _ in 0..<integer(0...2) { filter.properties[text()] = text() }
    return filter
  }

  mutating func spatialQuery() -> SpatialQuery {
    func rectangle(_ random: inout Self) -> SpatialQuery.Rectangle {
      let edges = (0..<4).map { _ in random.number(-1e3...1e3) }
      return .init(west: edges[0], south: edges[1], east: edges[2], north: edges[3])
    }
    var query = SpatialQuery(box: maybe(rectangle))
    if query.box != nil {
      query.planeBounds = rectangle(&self)
    } else {
      query.range = maybe(rectangle)
      if flip() { query.range?.north = .infinity }
    }
    (query.countsOnly, query.allowsStale) = (flip(), flip())
    (query.limit, query.skip) = (maybe { $0.integer(1...Int.max) }, integer(0...3))
    return query
  }
}
