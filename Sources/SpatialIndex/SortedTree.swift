/// A value that a ``SortedTree`` can find again.
@usableFromInline
package protocol Keyed {
  associatedtype Key: Comparable
  var key: Key { get }
}

/// Elements in the order of their keys. A copy is a snapshot, and costs constant time.
@usableFromInline
package struct SortedTree<Element: Keyed & Sendable>: Sendable {
  @usableFromInline var root: Node<NoSummary<Element>>

  @inlinable
  package init() {
    root = Node()
  }

  /// Builds a tree from elements in any order. Their keys must differ.
  @inlinable
  package init(_ elements: [Element]) {
    // Asking an element for its key may be a cache miss, so each is asked once.
    var order = elements.indices.map { (key: elements[$0].key, index: $0) }
    order.sort { $0.key < $1.key }
    root = Node(count: order.count) { elements[order[$0].index] }
  }

  @inlinable
  package var count: Int { root.count }

  @inlinable
  package subscript(key: Element.Key) -> Element? {
    guard let found = root.last(before: { key < $0.key }), found.key == key else { return nil }
    return found
  }

  /// Adds an element, or replaces and returns the one with the same key.
  @inlinable @discardableResult
  package mutating func update(_ element: Element) -> Element? {
    let key = element.key
    return root.update(element, before: { key < $0.key }, matches: { key == $0.key })
  }

  @inlinable @discardableResult
  package mutating func remove(_ key: Element.Key) -> Element? {
    root.remove(before: { key < $0.key }, matches: { key == $0.key })
  }

  /// Visits the elements with a key above `key`, or all for nil, until `body` returns false.
  @inlinable
  package func forEach(after key: Element.Key?, _ body: (Element) -> Bool) {
    _ = root.forEach(from: { element in key.map { $0 < element.key } ?? true }, body)
  }
}
