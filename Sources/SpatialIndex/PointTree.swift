/// Elements at points, in a Hilbert R-tree. A copy is a snapshot, and costs constant time.
///
/// The order is by Hilbert key and then by element, so it depends on the contents alone.
@usableFromInline
package struct PointTree<Element: Comparable & Sendable>: Sendable {
  @usableFromInline typealias Subtree = Node<Extent<Element>>

  @usableFromInline var root: Subtree

  @inlinable
  package init() {
    root = Node()
  }

  /// Builds a tree from items in any order. No item may be given twice.
  @inlinable
  package init(_ items: [(Point, Element)]) {
    func entry(_ index: Int) -> Placed<Element> { Placed(items[index].1, at: items[index].0) }
    var order = items.indices.map { (key: Grid.hilbertKey(items[$0].0), index: $0) }
    order.sort {
      $0.key == $1.key ? entry($0.index).winsTie(with: entry($1.index)) : $0.key < $1.key
    }
    root = Node(count: order.count) { entry(order[$0].index) }
  }

  @inlinable
  package var count: Int { root.count }

  /// Adds an element, in place of an equal one at the same point if there is one.
  @inlinable
  package mutating func insert(_ element: Element, at point: Point) {
    let (entry, key) = (Placed(element, at: point), Grid.hilbertKey(point))
    _ = root.update(entry, before: { entry.precedes($0, key: key) }, matches: { $0 == entry })
  }

  /// Removes and returns the equal element at exactly this point, if there is one.
  @inlinable @discardableResult
  package mutating func remove(_ element: Element, at point: Point) -> Element? {
    let (entry, key) = (Placed(element, at: point), Grid.hilbertKey(point))
    return root.remove(before: { entry.precedes($0, key: key) }, matches: { $0 == entry })?.element
  }

  @inlinable
  package func count(in box: Box) -> Int {
    var count = 0
    walk(in: box) { nodes, index in
      count += nodes[index].count
      return true
    } leaf: { entries in
      count += entries.count { box.contains($0.point) }
      return true
    }
    return count
  }

  /// Visits the elements in `box` in order, after the first `skipping`, until `body` returns false.
  @inlinable @inline(__always)
  package func forEach(in box: Box, skipping: Int = 0, _ body: (Element) -> Bool) {
    var toSkip = skipping
    walk(in: box) { nodes, index in
      guard nodes[index].count <= toSkip else { return false }
      toSkip -= nodes[index].count
      return true
    } leaf: { entries in
      for index in entries.indices where box.contains(entries[index].point) {
        if toSkip > 0 {
          toSkip -= 1
        } else if !body(entries[index].element) {
          return false
        }
      }
      return true
    }
  }

  /// Goes through the leaves that reach into `box`, in order, until `leaf` returns false.
  ///
  /// Each child that lies wholly inside is first offered to `takesWhole`, and opened only if that
  /// declines it. It is given as an index among its siblings, as a copy would retain its arrays.
  /// The walk is a loop because recursion would keep the closures from being inlined.
  @inlinable @inline(__always)
  func walk(in box: Box, takesWhole: ([Subtree], Int) -> Bool, leaf: ([Placed<Element>]) -> Bool) {
    var path = [(nodes: [root], next: 0)]
    path.reserveCapacity(8)
    while let (nodes, next) = path.popLast() {
      for index in next..<nodes.count where box.intersects(nodes[index].totals.bounds) {
        if box.contains(nodes[index].totals.bounds), takesWhole(nodes, index) { continue }
        let children = nodes[index].children
        guard children.isEmpty else {
          path.append((nodes, index + 1))
          path.append((children, 0))
          break
        }
        guard leaf(nodes[index].entries) else { return }
      }
    }
  }
}
