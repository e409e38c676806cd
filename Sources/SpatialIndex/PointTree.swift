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

  /// Swaps `element` in for the equal one at the same point, or adds it if there is none.
  @inlinable
  package mutating func replace(_ element: Element, at point: Point) {
    insert(element, at: point)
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
    _ = Self.walk(root, in: box) { subtree in
      count += subtree.count
      return true
    } entry: { _ in
      count += 1
      return true
    }
    return count
  }

  /// Visits the elements in `box` in order, after the first `skipping`, until `body` returns false.
  @inlinable
  package func forEach(in box: Box, skipping: Int = 0, _ body: (Element) -> Bool) {
    var toSkip = skipping
    _ = Self.walk(root, in: box) { subtree in
      guard subtree.count <= toSkip else { return false }
      toSkip -= subtree.count
      return true
    } entry: { entry in
      guard toSkip > 0 else { return body(entry.element) }
      toSkip -= 1
      return true
    }
  }

  /// Goes through the contents of `box` in order, until `entry` returns false.
  ///
  /// Each subtree that lies wholly inside is first offered to `takesWhole`, and opened only if
  /// that declines it.
  @inlinable
  static func walk(
    _ node: Subtree, in box: Box, takesWhole: (Subtree) -> Bool, entry: (Placed<Element>) -> Bool
  ) -> Bool {
    for index in node.entries.indices where box.contains(node.entries[index].point) {
      guard entry(node.entries[index]) else { return false }
    }
    for index in node.children.indices where box.intersects(node.children[index].totals.bounds) {
      if box.contains(node.children[index].totals.bounds), takesWhole(node.children[index]) {
        continue
      }
      guard walk(node.children[index], in: box, takesWhole: takesWhole, entry: entry) else {
        return false
      }
    }
    return true
  }
}
