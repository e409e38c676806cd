import Foundation
import RestMapping
package import RestRouting

/// One page of `GET /ogc/collections/beacons/items`.
package struct FeatureQuery: Hashable, Sendable {
  /// Its filter always has a box, which leaves out beacons that have no position.
  package let page: BeaconQuery
  /// The parameters as they came, so that links repeat them.
  package let query: Query

  package func following(_ cursor: BeaconQuery.Cursor) throws -> FeatureQuery {
    var next = query
    next[.after] = cursor.description
    return try FeatureQuery(pathValues: [], query: next)
  }
}

extension FeatureQuery: EndpointInput {
  package static let limit = Parameter(
    "limit", .integer(1...Limits.pageRows),
    "Features in a page; \(Limits.defaultPageRows) by default, and more counts as the maximum")
  private static let period = Parameter(
    "datetime", .text,
    "Only last heard at this time or in start/end, where .. is open; or never heard")

  // GDAL takes a parameter that is named like a column for a test of equality, which `name` is not.
  package static let parameters = [.bbox, period, limit] + BeaconFilter.equalities + [.after]

  package init(pathValues: [String], query: Query) throws {
    var shared = query
    shared[.bbox] = try query[.bbox].map(Self.withoutHeights) ?? "-180,-90,180,90"
    _ = try shared.value(.bbox, BoundingBox.init(parsing:))
    if let digits = query[Self.limit], digits.utf8.allSatisfy("0123456789".utf8.contains),
      Double(digits) ?? 0 > Double(Limits.pageRows)
    {
      shared[Self.limit] = Limits.pageRows.description
    }
    var page = try BeaconQuery(pathValues: [], query: shared)
    page.filter.lastSeenIfEver = try query.value(Self.period, Self.times)
    self.page = page
    self.query = query
  }

  /// A box may give a height after each corner. Beacons have none, so they meet any.
  private static func withoutHeights(_ box: String) throws -> String {
    let edges = box.split(separator: ",", omittingEmptySubsequences: false)
    guard edges.count == 6 else { return box }
    guard let low = Double(decimal: edges[2]), let high = Double(decimal: edges[5]), low <= high
    else { throw InvalidValue("parameter bbox: the heights are not a lower and a higher number") }
    return [edges[0], edges[1], edges[3], edges[4]].joined(separator: ",")
  }

  private static func times(_ text: String) throws -> ClosedRange<Date> {
    let ends = try text.split(separator: "/", omittingEmptySubsequences: false).map(span)
    guard ends.count <= 2, ends.contains(where: { $0 != nil }) else {
      throw InvalidValue("\(text.quoted) is not a time, start/end, start/.. or ../end")
    }
    let start = ends[0]?.lowerBound ?? Date(timeIntervalSince1970: -.infinity)
    let end = ends[ends.count - 1]?.upperBound ?? Date(timeIntervalSince1970: .infinity)
    guard start <= end else { throw InvalidValue("\(text.quoted) ends before it starts") }
    return start...end
  }

  /// An instant, or the whole of a day in UTC. Nil for an open end.
  private static func span(_ text: Substring) throws -> ClosedRange<Date>? {
    if text.isEmpty || text == ".." { return nil }
    // GDAL writes midnight as the day and a bare T. An unescaped + arrives as a space.
    let time = text.last == "T" ? text.dropLast() : text
    guard
      let start = ISO8601.date(
        from: String(time.contains("T") ? time.replacing(" ", with: "+") : time))
    else {
      throw InvalidValue("\(text.quoted) is not a time such as 2026-03-01T10:00:00Z")
    }
    return start...start + (text.count == "2026-03-01".count ? 86_399.9995 : 0)
  }
}

/// The id in a feature's path. Any text may stand there, so the wrong text is 404 and not 400.
package struct FeatureID: EndpointInput, Hashable {
  package let beacon: BeaconID

  package init(_ beacon: BeaconID) {
    self.beacon = beacon
  }

  package init(pathValues: [String], query: Query) throws {
    do {
      beacon = try BeaconID(parsing: pathValues[0])
    } catch {
      throw APIError.notFound(error.reason)
    }
  }

  package var pathValues: [String] { beacon.pathValues }
}
