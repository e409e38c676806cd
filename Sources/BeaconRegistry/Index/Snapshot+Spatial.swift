package import BeaconContract
import SpatialIndex

extension Snapshot {
  /// The beacons and places in GeoCouch's rectangles.
  package func count(in rectangles: [SpatialQuery.Rectangle]) -> Int {
    rectangles.map(Box.init).reduce(0) {
      $0 + index.beacons.count(in: $1) + index.places.count(in: $1)
    }
  }

  /// Appends their rows, a line each, in an order that depends on the data alone. It stops early once
  /// `output` has `bytes`.
  ///
  /// - Parameter page: How far it has come, which this advances.
  package func appendRows(
    in rectangles: [SpatialQuery.Rectangle], page: inout SpatialPage, to output: inout [UInt8],
    until bytes: Int
  ) {
    var skip = page.skip + page.written
    var isWanted: Bool { page.written < page.limit && output.count < bytes }
    for box in rectangles.lazy.map(Box.init) where isWanted {
      var rows: [BeaconEntry.BorrowedRow] = []
      let most = min(page.limit - page.written, (bytes - output.count) / Self.shortestRow + 1)
      rows.reserveCapacity(min(most, 120))
      index.beacons.forEach(in: box, skipping: skip) {
        $0.borrowedRow
      } _: {
        rows.append($0)
        return rows.count < most
      }
      withExtendedLifetime(self) {
        Self.append(rows, after: &page.written, to: &output, until: bytes)
      }
      guard isWanted else { return }
      if skip > 0 { skip = max(0, skip - index.beacons.count(in: box)) }
      index.places.forEach(in: box, skipping: skip) { place in
        output.beginRow(isFirst: page.written == 0)
        output += place.row
        page.written += 1
        return isWanted
      }
      if skip > 0 { skip = max(0, skip - index.places.count(in: box)) }
    }
  }

  /// In bytes. No row on the map is as short.
  private static let shortestRow = 200

  private static func append(
    _ rows: [BeaconEntry.BorrowedRow], after written: inout Int, to output: inout [UInt8],
    until bytes: Int
  ) {
    // Each row is fetched while those before it are copied.
    let lead = 12
    for row in rows.prefix(lead) { row.prefetch() }
    var (index, isFirst) = (0, written == 0)
    while index < rows.count, case let wanted = bytes - output.count, wanted > 0 {
      let room =
        min((rows.count - index) * BeaconEntry.usualRowBytes, wanted) + rows[index].room + 2
      output.append(room: room) { start in
        var next = start
        while index < rows.count, next - start < wanted, next - start + rows[index].room + 2 <= room
        {
          if index + lead < rows.count { rows[index + lead].prefetch() }
          if !exchange(&isFirst, with: false) {
            next.pointee = UInt8(ascii: ",")
            next += 1
          }
          next.pointee = UInt8(ascii: "\n")
          next = rows[index].write(at: next + 1)
          index += 1
        }
        return next
      }
    }
    written += index
  }
}

extension [UInt8] {
  /// Lists are written one row to a line.
  package mutating func beginRow(isFirst: Bool) {
    if !isFirst { append(UInt8(ascii: ",")) }
    append(UInt8(ascii: "\n"))
  }
}

/// Which rows of a spatial query are wanted, and how many of those have been written.
package struct SpatialPage: Sendable {
  fileprivate let skip: Int
  fileprivate let limit: Int
  package fileprivate(set) var written = 0

  package init(of query: SpatialQuery) {
    (skip, limit) = (query.skip, query.limit ?? .max)
  }
}

extension Box {
  fileprivate init(_ rectangle: SpatialQuery.Rectangle) {
    self.init(
      minX: rectangle.west, minY: rectangle.south, maxX: rectangle.east, maxY: rectangle.north)
  }
}

extension BoundingBox {
  /// One box, or two when it crosses 180 degrees.
  var pieces: [Box] {
    spans.map { Box(minX: $0.west, minY: south, maxX: $0.east, maxY: north) }
  }
}

extension Point {
  init(_ coordinate: Coordinate) {
    self.init(x: coordinate.longitude, y: coordinate.latitude)
  }
}
