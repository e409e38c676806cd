package import BeaconContract
import SpatialIndex

extension Snapshot {
  /// The beacons and places in GeoCouch's rectangles.
  package func count(in rectangles: [SpatialQuery.Rectangle]) -> Int {
    rectangles.map(Box.init).reduce(0) {
      $0 + index.beacons.count(in: $1) + index.places.count(in: $1)
    }
  }

  /// Appends their rows, in an order that depends on the data alone, until `accept` returns false.
  /// It is asked before each row, and may write what separates them.
  package func appendRows(
    in rectangles: [SpatialQuery.Rectangle], skipping skip: Int, to output: inout [UInt8],
    while accept: (inout [UInt8]) -> Bool
  ) {
    var skip = skip
    for box in rectangles.map(Box.init) {
      guard appendBeacons(in: box, skipping: skip, to: &output, while: accept) else { return }
      if skip > 0 { skip = max(0, skip - index.beacons.count(in: box)) }
      var isWanted = true
      index.places.forEach(in: box, skipping: skip) { place in
        isWanted = accept(&output)
        if isWanted { output += place.row }
        return isWanted
      }
      guard isWanted else { return }
      if skip > 0 { skip = max(0, skip - index.places.count(in: box)) }
    }
  }

  /// Copies each row a while after finding it, so that it can be fetched meanwhile. False once
  /// `accept` has been.
  private func appendBeacons(
    in box: Box, skipping skip: Int, to output: inout [UInt8], while accept: (inout [UInt8]) -> Bool
  ) -> Bool {
    let lead = 16
    return withUnsafeTemporaryAllocation(of: BeaconEntry.BorrowedRow.self, capacity: lead) { ring in
      var (found, copied, isWanted) = (0, 0, true)
      func copyOldest() {
        isWanted = accept(&output)
        if isWanted { ring[copied % lead].append(to: &output) }
        copied += 1
      }
      index.beacons.forEach(in: box, skipping: skip, taking: { $0.borrowedRow }) { row in
        row.prefetch()
        ring[found % lead] = row
        found += 1
        if found - copied == lead { copyOldest() }
        return isWanted
      }
      while isWanted, copied < found { copyOldest() }
      withExtendedLifetime(self) {}
      return isWanted
    }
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
