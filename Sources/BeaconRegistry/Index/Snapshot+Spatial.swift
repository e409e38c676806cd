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

  /// Finds a run of rows before copying any, so that each can be fetched ahead of its turn.
  /// False once `accept` has been.
  private func appendBeacons(
    in box: Box, skipping skip: Int, to output: inout [UInt8], while accept: (inout [UInt8]) -> Bool
  ) -> Bool {
    let (run, lead) = (512, 8)
    var rows: [BeaconEntry.BorrowedRow] = []
    rows.reserveCapacity(run)
    defer { withExtendedLifetime(self) {} }
    var skip = skip
    repeat {
      rows.removeAll(keepingCapacity: true)
      index.beacons.forEach(in: box, skipping: skip) { entry in
        rows.append(entry.borrowedRow)
        return rows.count < run
      }
      for row in rows.prefix(lead) { row.prefetch() }
      for position in rows.indices {
        if position + lead < rows.count { rows[position + lead].prefetch() }
        guard accept(&output) else { return false }
        rows[position].append(to: &output)
      }
      skip += rows.count
    } while rows.count == run
    return true
  }
}

extension Box {
  static let world = Box(minX: -180, minY: -90, maxX: 180, maxY: 90)

  fileprivate init(_ rectangle: SpatialQuery.Rectangle) {
    self.init(
      minX: rectangle.west, minY: rectangle.south, maxX: rectangle.east, maxY: rectangle.north)
  }
}

extension BoundingBox {
  /// One box, or two when it crosses 180 degrees.
  var pieces: [Box] {
    let spans: [(Double, Double)] = west <= east ? [(west, east)] : [(west, 180), (-180, east)]
    return spans.map { Box(minX: $0.0, minY: south, maxX: $0.1, maxY: north) }
  }
}

extension Point {
  init(_ coordinate: Coordinate) {
    self.init(x: coordinate.longitude, y: coordinate.latitude)
  }
}
