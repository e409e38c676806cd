import TestSupport
import Testing

@testable import SpatialIndex

struct PointTreeTests {
  @Test(arguments: [1, 2] as [UInt64], [false, true])
  func agreesWithAScanWhileItGrowsAndShrinks(seed: UInt64, defersSummaries: Bool) {
    var random = SeededGenerator(seed: seed)
    var tree = PointTree<Item>()
    var model: [Int: Item] = [:]
    var snapshots: [(PointTree<Item>, [Item])] = []
    for removals in [0, 0, 0, 3, 3, 9, 10, 10] {
      tree.deferSummaries(defersSummaries)
      for _ in 0..<900 {
        let key = Int.random(in: 0..<2000, using: &random)
        let draw = Int.random(in: 0..<10, using: &random)
        if let old = model[key], draw == 9, removals < 9 {
          let new = Item(key, at: old.point)
          tree.insert(new, at: new.point)
          model[key] = new
          continue
        }
        if let old = model[key], draw == 8, removals < 8 {
          let step = Point(x: old.point.x + random.number(-0.1...0.1), y: old.point.y)
          let new = Item(key, at: [old.point, step, random.point()][key % 3])
          tree.move(new, from: old.point, to: new.point)
          model[key] = new
          continue
        }
        if let old = model.removeValue(forKey: key) {
          let removed = tree.remove(Item(key), at: old.point)
          #expect(removed === old)
        }
        guard draw >= removals else { continue }
        let new = Item(key, at: random.point())
        tree.insert(new, at: new.point)
        model[key] = new
      }
      #expect(tree.count == model.count)
      tree.deferSummaries(false)
      snapshots.append((tree, Array(model.values)))
    }
    for item in model.values { tree.remove(item, at: item.point) }
    snapshots.append((tree, []))

    #expect(snapshots.contains { $0.0.root.balancedDepth == 3 })
    for (snapshot, items) in snapshots { compare(snapshot, with: items, using: &random) }
  }

  @Test(arguments: [0, 1, 32, 33, 1024, 1025])
  func bulkLoadingAgreesWithAScan(count: Int) {
    var random = SeededGenerator(seed: 3)
    let items = random.items(count)
    compare(PointTree(items: items), with: items, using: &random)
  }

  @Test func removalNeedsTheSameElementAndPoint() {
    enum Name: Indexable { case first, second }
    var tree = PointTree([(Point(x: 10, y: 50), Name.first)])
    tree.remove(.second, at: Point(x: 10, y: 50))
    tree.remove(.first, at: Point(x: 10.0.nextUp, y: 50))
    #expect(tree.count == 1)
  }

  @Test func aRemovedElementIsReleased() {
    var random = SeededGenerator(seed: 4)
    var tree = PointTree(items: random.items(100))
    weak let first = tree.items(limit: 1).first
    #expect(first != nil)
    if let first { tree.remove(first, at: first.point) }
    #expect(first == nil)
    #expect(tree.count == 99)
  }

  private func compare(
    _ tree: PointTree<Item>, with items: [Item], using random: inout SeededGenerator
  ) {
    let ordered = items.map { (Grid.hilbertKey($0.point), $0) }.sorted { $0 < $1 }.map(\.1)
    #expect(tree.root.balancedDepth != nil)
    #expect(tree.count == items.count)
    for box in [.everything] + (0..<12).map({ _ in random.box() }) {
      let expected = ordered.filter { box.contains($0.point) }
      let skip = Int.random(in: 0...expected.count + 1, using: &random)
      let page = Array(expected.dropFirst(skip).prefix(40))
      #expect(tree.count(in: box) == expected.count)
      #expect(identical(tree.items(in: box), expected))
      #expect(identical(tree.items(in: box, skipping: skip, limit: 40), page))

      let level = Int.random(in: 0...32, using: &random)
      #expect(agree(tree.clusters(in: box, level: level), with: expected, level: level))
      let even = tree.clusters(in: box, level: level) { $0.key % 2 == 0 }
      #expect(agree(even, with: expected.filter { $0.key % 2 == 0 }, level: level))
    }
    for limit in [5, 5, 300, .max] {
      let origin = random.point()
      let expected = items.map { (origin.meters(to: $0.point), $0.key) }.sorted { $0 < $1 }
      var found: [(Double, Int)] = []
      tree.forEachNearest(to: origin) { item, meters in
        found.append((meters, item.key))
        return found.count < limit
      }
      let isSame = found.elementsEqual(expected.prefix(limit)) { $0 == $1 }
      #expect(isSame, "from \(origin)")
    }
  }

  private func agree(_ clusters: [Cluster<Item>], with items: [Item], level: Int) -> Bool {
    let lines = Double(1 << level)
    func cell(_ point: Point) -> [Double] {
      [point.x, point.y].map { min(max((($0 + 180) / 360 * lines).rounded(.down), 0), lines - 1) }
    }
    var cells = Dictionary(grouping: items) { cell($0.point) }
    return clusters.allSatisfy { cluster in
      guard let members = cells.removeValue(forKey: cell(cluster.first.point)) else { return false }
      let (xs, ys) = (members.map(\.point.x).sorted(), members.map(\.point.y).sorted())
      let bounds = Box(minX: xs[0], minY: ys[0], maxX: xs[xs.count - 1], maxY: ys[ys.count - 1])
      let miss = max(
        abs(xs.reduce(0, +) / Double(xs.count) - cluster.center.x),
        abs(ys.reduce(0, +) / Double(ys.count) - cluster.center.y))
      let isFarOff = !Box(minX: -1000, minY: -1000, maxX: 1000, maxY: 1000).contains(bounds)
      return cluster.count == members.count && cluster.first === members[0]
        && cluster.bounds == bounds && bounds.contains(cluster.center) && (isFarOff || miss < 2e-7)
    } && cells.isEmpty
  }
}
