/// A value that a ``SortedTree`` can find again.
@usableFromInline
package protocol Keyed: Sendable {
  associatedtype Key: Comparable & Sendable
  /// What each node knows of the elements beneath it, so that a walk can pass it by.
  associatedtype Digest: Summary = NoSummary<Self> where Digest.Entry == Self
  var key: Key { get }
}

/// Elements in the order of their keys. A copy is a snapshot, and costs constant time.
@usableFromInline
package struct SortedTree<Element: Keyed>: Sendable {
  @usableFromInline var root: Node<Element.Digest>
  @usableFromInline var isDeferring = false

  @inlinable
  package init() {
    root = Node()
  }

  /// Builds a tree from elements in any order. Their keys must differ.
  @inlinable
  package init(_ elements: [Element]) {
    self.init(sorted: Self.sorting(elements))
  }

  @inlinable
  package static func sorting(_ elements: [Element]) -> [Element] {
    // Asking an element for its key may be a cache miss, so each is asked once.
    func element(_ rank: Int, at index: (Int) -> Int) -> Element {
      if rank + 16 < elements.count { Element.Digest.prefetch(elements, at: index(rank + 16)) }
      return elements[index(rank)]
    }
    var order = elements.indices.map { (key: element($0) { $0 }.key, index: $0) }
    order.sort { $0.key < $1.key }
    return order.indices.map { element($0) { order[$0].index } }
  }

  @inlinable
  package init(sorted elements: [Element]) {
    root = Node(
      count: elements.count, prefetch: { Element.Digest.prefetch(elements, at: $0) },
      entry: { elements[$0] })
  }

  @inlinable
  package var count: Int { root.count }

  @inlinable
  package subscript(key: Element.Key) -> Element? {
    guard let found = last(upTo: key), found.key == key else { return nil }
    return found
  }

  /// The element with this key, or else the one before it.
  @inlinable
  package func last(upTo key: Element.Key) -> Element? {
    root.last(upTo: key) { key < $0.key }
  }

  /// Turn it on for a run of edits, so that what nodes know of their elements is worked out once,
  /// when it is turned off. Nothing may rely on that meanwhile.
  @inlinable
  package mutating func deferSummaries(_ isOn: Bool) {
    isDeferring = isOn
    root.summarizeIfStale(unless: isOn)
  }

  /// Adds an element, or replaces and returns the one with the same key.
  @inlinable @discardableResult
  package mutating func update(_ element: Element) -> Element? {
    defer { root.summarizeIfStale(unless: isDeferring) }
    let key = element.key
    return root.update(element, at: key, { key < $0.key }, matches: { key == $0.key })
  }

  @inlinable @discardableResult
  package mutating func remove(_ key: Element.Key) -> Element? {
    defer { root.summarizeIfStale(unless: isDeferring) }
    return root.remove(at: key, { key < $0.key }, matches: { key == $0.key })
  }

  /// Visits the elements with a key above `key`, or all for nil, until `body` returns false.
  @inlinable
  package func forEach(after key: Element.Key?, _ body: (Element) -> Bool) {
    _ = root.forEach(
      from: key, { element in key.map { $0 < element.key } ?? true }, opening: { _, _ in true },
      body)
  }

  /// Visits the elements from the first that `isReached`, until `body` returns false. It passes by
  /// each node that `opens` declines, given its digest and its count.
  @inlinable
  package func forEach(
    from isReached: (Element) -> Bool, opening opens: (Element.Digest, Int) -> Bool,
    _ body: (Element) -> Bool
  ) {
    _ = root.forEach(from: nil, isReached, opening: opens, body)
  }
}
