extension PointTree {
  /// Groups the points in `box` by the cells of a grid, in the tree's order.
  ///
  /// Cells are 360 / 2^`level` degrees square; `level` is held to 0...32. The cost follows the
  /// number of cells, since a subtree within one cell is never opened.
  @inlinable
  package func clusters(in box: Box, level: Int) -> [Cluster<Element>] {
    var gatherer = ClusterGatherer<Element>(level: level)
    _ = Self.walk(root, in: box) { subtree in
      gatherer.addIfInOneCell(subtree)
    } entry: { entry in
      gatherer.add(entry)
      return true
    }
    return gatherer.clusters
  }

  /// Groups only the elements that pass a test, which takes a look at every point in `box`.
  @inlinable
  package func clusters(
    in box: Box, level: Int, where isIncluded: (Element) -> Bool
  ) -> [Cluster<Element>] {
    var gatherer = ClusterGatherer<Element>(level: level)
    _ = Self.walk(root, in: box) { _ in
      false
    } entry: { entry in
      if isIncluded(entry.element) { gatherer.add(entry) }
      return true
    }
    return gatherer.clusters
  }
}

/// Builds clusters from points in Hilbert order, in which a cell once left never comes again.
@usableFromInline
struct ClusterGatherer<Element: Comparable & Sendable> {
  @usableFromInline let level: Int
  @usableFromInline var clusters: [Cluster<Element>] = []
  @usableFromInline var currentCell: UInt64?

  @inlinable
  init(level: Int) {
    self.level = min(max(level, 0), 32)
  }

  @inlinable
  mutating func add(_ entry: Placed<Element>) {
    let cell = Grid.cell(x: entry.point.x, y: entry.point.y, level: level)
    if cell != currentCell { begin(cell, with: entry.element) }
    clusters[clusters.count - 1].count += 1
    clusters[clusters.count - 1].extent.add(entry)
  }

  @inlinable
  mutating func addIfInOneCell(_ subtree: Node<Extent<Element>>) -> Bool {
    let bounds = subtree.totals.bounds
    let cell = Grid.cell(x: bounds.minX, y: bounds.minY, level: level)
    guard cell == Grid.cell(x: bounds.maxX, y: bounds.maxY, level: level) else { return false }
    if cell != currentCell, let first = subtree.first { begin(cell, with: first.element) }
    clusters[clusters.count - 1].count += subtree.count
    clusters[clusters.count - 1].extent.merge(subtree.totals)
    return true
  }

  @inlinable
  mutating func begin(_ cell: UInt64, with element: Element) {
    currentCell = cell
    clusters.append(Cluster(first: element))
  }
}
