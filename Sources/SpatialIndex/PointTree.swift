/// What a ``PointTree`` holds.
@usableFromInline
package protocol Indexable: Comparable, Sendable {
  /// What each node knows of the elements beneath it, so that a walk can pass it by.
  associatedtype Marks: Summary = NoSummary<Self> where Marks.Entry == Self

  /// Starts to fetch memory. That takes C, which apps do not link, so by default it does nothing.
  static func prefetch(_ address: UnsafeRawPointer)
}

extension Indexable {
  @inlinable
  package static func prefetch(_ address: UnsafeRawPointer) {}
}

/// Elements at points, in a Hilbert R-tree. A copy is a snapshot, and costs constant time.
///
/// The order is by Hilbert key and then by element, so it depends on the contents alone.
@usableFromInline
package struct PointTree<Element: Indexable>: Sendable {
  @usableFromInline typealias Subtree = Node<Extent<Element>>

  @usableFromInline var root: Subtree
  @usableFromInline var isDeferring = false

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
    root = Node(
      count: order.count, prefetch: { Element.Marks.prefetch(items, at: order[$0].index) },
      entry: { entry(order[$0].index) })
  }

  @inlinable
  package var count: Int { root.count }

  /// Turn it on for a run of edits, so that what nodes know of their elements is worked out once,
  /// when it is turned off. Nothing may rely on that meanwhile.
  @inlinable
  package mutating func deferSummaries(_ isOn: Bool) {
    isDeferring = isOn
    root.summarizeIfStale(unless: isOn)
  }

  /// Adds an element, in place of an equal one at the same point if there is one.
  @inlinable
  package mutating func insert(_ element: Element, at point: Point) {
    defer { root.summarizeIfStale(unless: isDeferring) }
    let (entry, key) = (Placed(element, at: point), Grid.hilbertKey(point))
    _ = root.update(entry, at: key, { entry.precedes($0, key: key) }, matches: { $0 == entry })
  }

  /// Puts an element in place of the equal one at `old`. There must be no other at `new`.
  @inlinable
  package mutating func move(_ element: Element, from old: Point, to new: Point) {
    defer { root.summarizeIfStale(unless: isDeferring) }
    let (before, oldKey) = (Placed(element, at: old), Grid.hilbertKey(old))
    let (after, newKey) = (Placed(element, at: new), Grid.hilbertKey(new))
    let isPlaced = root.replace(
      at: oldKey, { before.precedes($0, key: oldKey) }, matches: { $0 == before }, with: after,
      before: { after.precedes($0, key: newKey) })
    if !isPlaced { insert(element, at: new) }
  }

  /// Removes and returns the equal element at exactly this point, if there is one.
  @inlinable @discardableResult
  package mutating func remove(_ element: Element, at point: Point) -> Element? {
    defer { root.summarizeIfStale(unless: isDeferring) }
    let (entry, key) = (Placed(element, at: point), Grid.hilbertKey(point))
    return root.remove(at: key, { entry.precedes($0, key: key) }, matches: { $0 == entry })?.element
  }

  @inlinable
  package func count(in box: Box) -> Int {
    var count = 0
    walk(in: box) { node in
      count += node.pointee.count
      return true
    } leaf: { entries in
      count += entries.indices.count { box.contains(entries[$0].point) }
      return true
    }
    return count
  }

  /// Goes through the elements in `box` until `body` returns false, but not under a node inside it
  /// that `opens` declines, given its marks and its count.
  @inlinable
  package func forEach(
    in box: Box, opening opens: (Element.Marks, Int) -> Bool, _ body: (Element) -> Bool
  ) {
    walk(in: box) { node in
      !opens(node.pointee.totals.marks, node.pointee.count)
    } leaf: { entries in
      Element.Marks.prefetch(objectsOf: .init(entries))
      return entries.indices.allSatisfy {
        !box.contains(entries[$0].point) || body(entries[$0].element)
      }
    }
  }

  /// Visits the elements in `box` in order, after the first `skipping`, until `body` returns false.
  @inlinable @inline(__always)
  package func forEach(in box: Box, skipping: Int = 0, _ body: (Element) -> Bool) {
    forEach(in: box, skipping: skipping, taking: { $0 }, body)
  }

  /// Visits what `part` takes from each element, so that `body` need not retain the element itself.
  @inlinable @inline(__always)
  package func forEach<Part>(
    in box: Box, skipping: Int, taking part: (Element) -> Part, _ body: (Part) -> Bool
  ) {
    var toSkip = skipping
    walk(in: box) { node in
      guard node.pointee.count <= toSkip else { return false }
      toSkip -= node.pointee.count
      return true
    } leaf: { entries in
      for index in entries.indices where box.contains(entries[index].point) {
        if toSkip > 0 {
          toSkip -= 1
        } else if !body(part(entries[index].element)) {
          return false
        }
      }
      return true
    }
  }
}
