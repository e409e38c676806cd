import TestSupport

@testable import SpatialIndex

/// Compares by id alone, so that a test can tell which of two equal elements a tree holds.
final class Item: Comparable, Keyed, Sendable {
  let key: Int
  let point: Point

  init(_ key: Int, at point: Point = Point(x: 0, y: 0)) {
    self.key = key
    self.point = point
  }

  static func == (a: Item, b: Item) -> Bool { a.key == b.key }
  static func < (a: Item, b: Item) -> Bool { a.key < b.key }
}

extension SeededGenerator {
  /// Mostly anywhere, but often on a shared spot, in a town, by 180°, by a pole or off the globe.
  mutating func point() -> Point {
    switch Int.random(in: 0..<40, using: &self) {
    case 0..<6: Point(x: 10, y: 50)
    case 6..<10: Point(x: number(-3...3).rounded(), y: number(-3...3).rounded())
    case 10..<16: Point(x: number(10...10.001), y: number(50...50.001))
    case 16..<18: Point(x: number(10...10.000_000_1), y: 50)
    case 18..<22: Point(x: sign() * number(179...180), y: number(-18...(-16)))
    case 22..<26: Point(x: number(-180...180), y: sign() * min(number(89...90.2), 90))
    case 26: Point(x: sign() * pick([500, 1e300, 1.7e308]), y: pick([95, 0, -1e300]))
    default: Point(x: number(-180...180), y: number(-90...90))
    }
  }

  /// Edges often pass exactly through stored points.
  mutating func box() -> Box {
    let (a, b) = (point(), point())
    var box = Box(
      minX: min(a.x, b.x), minY: min(a.y, b.y), maxX: max(a.x, b.x), maxY: max(a.y, b.y))
    if pick([true, false, false]) { box.maxX = .infinity }
    if pick([true, false, false]) { box.minY = -.infinity }
    return box
  }

  mutating func items(_ count: Int) -> [Item] {
    (0..<count).map { Item($0, at: point()) }
  }

  mutating func number(_ range: ClosedRange<Double>) -> Double { .random(in: range, using: &self) }
  private mutating func sign() -> Double { pick([-1, 1]) }
  private mutating func pick<T>(_ values: [T]) -> T {
    values[.random(in: values.indices, using: &self)]
  }
}

extension PointTree<Item> {
  init(items: some Sequence<Item>) {
    self.init(items.map { ($0.point, $0) })
  }

  func items(in box: Box = .everything, skipping: Int = 0, limit: Int = .max) -> [Item] {
    var found: [Item] = []
    forEach(in: box, skipping: skipping) {
      found.append($0)
      return found.count < limit
    }
    return found
  }
}

extension Node {
  /// The depth, if every leaf is equally deep and every node below the root is properly filled.
  var balancedDepth: Int? {
    guard width <= Self.maximumWidth else { return nil }
    guard !isLeaf else { return 1 }
    let depths = Set(children.map { $0.width >= Self.minimumWidth ? $0.balancedDepth : nil })
    return depths.count == 1 ? depths.first?.map { $0 + 1 } : nil
  }
}

func identical(_ a: [Item], _ b: [Item]) -> Bool {
  a.elementsEqual(b, by: ===)
}

extension Item: Indexable {}
