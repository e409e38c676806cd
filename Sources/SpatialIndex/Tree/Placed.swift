/// An element at its point. The Hilbert key is worked out when needed, to save a quarter of the
/// tree's memory.
@usableFromInline
struct Placed<Element: Comparable & Sendable>: Equatable, Sendable {
  @usableFromInline let point: Point
  @usableFromInline let element: Element

  @inlinable
  init(_ element: Element, at point: Point) {
    self.point = point
    self.element = element
  }

  /// The tree's order, given this entry's Hilbert key.
  @inlinable
  func precedes(_ other: Placed, key: UInt64) -> Bool {
    let otherKey = Grid.hilbertKey(other.point)
    return key == otherKey ? winsTie(with: other) : key < otherKey
  }

  @inlinable
  func winsTie(with other: Placed) -> Bool {
    element == other.element
      ? (point.x, point.y) < (other.point.x, other.point.y) : element < other.element
  }
}
