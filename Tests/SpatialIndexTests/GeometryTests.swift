import TestSupport
import Testing

@testable import SpatialIndex

struct GeometryTests {
  @Test(arguments: [
    (Point(x: 10, y: 60), Point(x: 10.001, y: 60), 55.6),
    (Point(x: 10, y: 60), Point(x: 10, y: 60.0007), 77.8),
    (Point(x: 179.5, y: 0), Point(x: -179.5, y: 0), 111_195.1),
    (Point(x: 0, y: 89.5), Point(x: 180, y: 89.5), 111_195.1),
    (Point(x: 0, y: 0), Point(x: 180, y: 0), 20_015_114.4),
  ])
  func distances(a: Point, b: Point, meters: Double) {
    #expect(abs(a.meters(to: b) - meters) < 0.06)
  }

  @Test func noPointOfABoxIsNearerThanItsBound() {
    var random = SeededGenerator(seed: 1)
    for _ in 0..<5000 {
      let (origin, a, b) = (random.point(), random.point(), random.point())
      let box = Box(
        minX: min(a.x, b.x), minY: min(a.y, b.y), maxX: max(a.x, b.x), maxY: max(a.y, b.y))
      let middle = Point(x: a.x, y: a.y / 2 + b.y / 2)
      #expect([a, b, middle].allSatisfy { origin.leastMeters(to: box) <= origin.meters(to: $0) })
    }
  }

  @Test(arguments: [360.0 / 64, 360 / 0x1p18, 360 / 0x1p32])
  func theCurveStepsFromEachCellToANeighbour(side: Double) {
    let cells = (0..<1024).map { (x: $0 / 32, y: $0 % 32) }
    let keys = cells.map {
      Grid.hilbertKey(Point(x: (Double($0.x) + 0.5) * side, y: (Double($0.y) + 0.5) * side))
    }
    let path = zip(keys, cells).sorted { $0.0 < $1.0 }.map(\.1)
    let steps: [Int] = zip(path, path.dropFirst()).map { abs($0.x - $1.x) + abs($0.y - $1.y) }
    #expect(Set(steps) == [1])
  }
}
