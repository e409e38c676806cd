import TestSupport
import Testing

@testable import SpatialIndex

struct SortedTreeTests {
  @Test(arguments: [0, 1500])
  func agreesWithADictionaryWhileItGrowsAndShrinks(initialCount: Int) {
    var random = SeededGenerator(seed: 1)
    let initial = random.items(initialCount).shuffled(using: &random)
    var tree = SortedTree(initial)
    var model = Dictionary(uniqueKeysWithValues: initial.map { ($0.key, $0) })
    var snapshots = [(tree, model)]
    for removals in [0, 0, 5, 10, 10, 10, 10, 2] {
      for _ in 0..<1500 {
        let item = Item(.random(in: 0..<2000, using: &random))
        let removes = Int.random(in: 0..<10, using: &random) < removals
        let old = removes ? tree.remove(item.key) : tree.update(item)
        #expect(old === model[item.key])
        model[item.key] = removes ? nil : item
      }
      snapshots.append((tree, model))
    }

    for (tree, model) in snapshots {
      let ordered = model.values.sorted()
      #expect(tree.root.balancedDepth != nil)
      #expect(tree.count == model.count)
      #expect((-1...2000).allSatisfy { tree[$0] === model[$0] })
      #expect(identical(items(of: tree, after: nil, limit: .max), ordered))
      for key in stride(from: -1, to: 2100, by: 97) {
        let expected = Array(ordered.drop { $0.key <= key }.prefix(50))
        #expect(identical(items(of: tree, after: key, limit: 50), expected))
      }
    }
  }

  private func items(of tree: SortedTree<Item>, after key: Int?, limit: Int) -> [Item] {
    var found: [Item] = []
    tree.forEach(after: key) {
      found.append($0)
      return found.count < limit
    }
    return found
  }
}
