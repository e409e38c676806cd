/// The points of one grid cell that a query matched.
@usableFromInline
package struct Cluster<Element: Comparable & Sendable>: Sendable {
  @usableFromInline package internal(set) var count = 0
  /// The element that comes first in the tree's order.
  @usableFromInline package let first: Element
  @usableFromInline var extent = Extent<Element>()

  @inlinable
  init(first: Element) {
    self.first = first
  }

  /// The mean of the points to seven decimals, and never outside their bounds.
  @inlinable
  package var center: Point { extent.mean(count: count) }

  /// The smallest box around the points.
  @inlinable
  package var bounds: Box { extent.bounds }
}
