/// The points of one grid cell that a query matched.
@usableFromInline
package struct Cluster<Element: Indexable>: Sendable {
  /// Tells it from the other cells of its level.
  @usableFromInline package let cell: UInt64
  @usableFromInline package internal(set) var count = 0
  /// The element that comes first in the tree's order.
  @usableFromInline package let first: Element
  @usableFromInline var extent = Extent<Element>()

  @inlinable
  init(cell: UInt64, first: Element) {
    self.cell = cell
    self.first = first
  }

  /// The mean of the points to seven decimals, and never outside their bounds.
  @inlinable
  package var center: Point { extent.mean(count: count) }

  /// The smallest box around the points.
  @inlinable
  package var bounds: Box { extent.bounds }
}

extension PointTree {
  /// Groups the points in `box` by the cells of a grid, in the tree's order.
  ///
  /// Cells are 360 / 2^`level` degrees square; `level` is held to 0...32. The cost follows the
  /// number of cells, since a subtree within one cell is never opened.
  @inlinable
  package func clusters(in box: Box, level: Int) -> [Cluster<Element>] {
    clusters(in: box, level: level, share: { _ in .all }, where: { _ in true })
  }

  /// Groups only the elements that pass a test, which gives up by returning nil. It is put to each
  /// one unless `share` can tell from a node's marks.
  @inlinable
  package func clusters(
    in box: Box, level: Int, share: (Element.Marks) -> Share = { _ in .unknown },
    where isIncluded: (Element) -> Bool?
  ) -> [Cluster<Element>] {
    var gatherer = ClusterGatherer<Element>(level: level)
    walk(in: box) { node in
      switch share(node.pointee.totals.marks) {
      case .noneOfThem: true
      case .unknown: false
      case .all:
        gatherer.addIfInOneCell(node.pointee.totals, count: node.pointee.count) {
          node.pointee.first?.element
        }
      }
    } leaf: { entries in
      for index in entries.indices where box.contains(entries[index].point) {
        guard let passes = isIncluded(entries[index].element) else { return false }
        if passes { gatherer.add(entries[index].point) { entries[index].element } }
      }
      return true
    }
    return gatherer.clusters
  }
}

/// Builds clusters from points in Hilbert order, in which a cell once left never comes again.
@usableFromInline
struct ClusterGatherer<Element: Indexable> {
  @usableFromInline let level: Int
  @usableFromInline var clusters: [Cluster<Element>] = []
  @usableFromInline var currentCell: UInt64?

  @inlinable
  init(level: Int) {
    self.level = min(max(level, 0), 32)
  }

  /// The element is asked for only if it starts a cluster, which saves retaining the others.
  @inlinable @inline(__always)
  mutating func add(_ point: Point, element: () -> Element) {
    let cell = Grid.cell(x: point.x, y: point.y, level: level)
    if cell != currentCell { begin(cell, with: element()) }
    clusters[clusters.count - 1].count += 1
    clusters[clusters.count - 1].extent.add(point: point)
  }

  @inlinable @inline(__always)
  mutating func addIfInOneCell(_ extent: Extent<Element>, count: Int, first: () -> Element?) -> Bool
  {
    let bounds = extent.bounds
    let cell = Grid.cell(x: bounds.minX, y: bounds.minY, level: level)
    guard count > 0, cell == Grid.cell(x: bounds.maxX, y: bounds.maxY, level: level) else {
      return false
    }
    if cell != currentCell, let first = first() { begin(cell, with: first) }
    clusters[clusters.count - 1].count += count
    clusters[clusters.count - 1].extent.merge(pointsOf: extent)
    return true
  }

  @inlinable
  mutating func begin(_ cell: UInt64, with element: Element) {
    currentCell = cell
    clusters.append(Cluster(cell: cell, first: element))
  }
}
