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
    var isDone = false
    @inline(__always) func append<Entry>(
      _ tree: PointTree<Entry>, _ box: Box, touch: (Entry) -> Int,
      row: (Entry, inout [UInt8]) -> Void
    ) {
      guard !isDone else { return }
      tree.forEach(in: box, skipping: skip, prefetching: touch) { entry in
        isDone = !accept(&output)
        if !isDone { row(entry, &output) }
        return !isDone
      }
      if skip > 0 { skip = max(0, skip - tree.count(in: box)) }
    }
    for rectangle in rectangles {
      append(index.beacons, Box(rectangle)) {
        $0.touchRow()
      } row: {
        $0.appendRow(to: &$1)
      }
      append(index.places, Box(rectangle)) {
        $0.row.count
      } row: {
        $1 += $0.row
      }
    }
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
