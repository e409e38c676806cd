extension PointTree {
  /// Visits elements from the nearest outwards, until `body` returns false.
  ///
  /// Distances are along great circles. Elements equally far away come in their own order.
  /// Given boxes, it keeps to them. It passes by each node that `opens` declines when its turn comes.
  @inlinable
  package func forEachNearest(
    to origin: Point, in boxes: [Box]? = nil, within mostMeters: Double = .infinity,
    opening opens: (Element.Marks) -> Bool = { _ in true },
    _ body: (Element, _ meters: Double) -> Bool
  ) {
    var opened: [Subtree] = []
    var queue = Heap<Candidate>()

    // Candidates point into `opened`, so that the heap moves no references about.
    func precedes(_ a: Candidate, _ b: Candidate) -> Bool {
      guard a.meters == b.meters else { return a.meters < b.meters }
      guard let second = Self.leastElement(of: opened[b.parent], at: b.index) else { return false }
      return Self.leastElement(of: opened[a.parent], at: a.index).map { $0 < second } ?? true
    }
    func open(_ node: Subtree) {
      opened.append(node)
      for index in 0..<node.width
      where boxes?.contains(where: { Self.reaches($0, from: node, at: index) }) ?? true {
        let meters = Self.leastMeters(from: origin, to: node, at: index)
        guard meters <= mostMeters else { continue }
        queue.push(Candidate(meters: meters, parent: opened.count - 1, index: index), by: precedes)
      }
    }

    open(root)
    while let next = queue.pop(by: precedes) {
      if opened[next.parent].isLeaf {
        guard body(opened[next.parent].entries[next.index].element, next.meters) else { return }
      } else if opens(opened[next.parent].children[next.index].totals.marks) {
        open(opened[next.parent].children[next.index])
      }
    }
  }

  /// Opens nodes from the nearest outwards, and passes on the elements of each leaf in any order.
  /// That is cheaper than ordering them, for a search that keeps a few of many.
  ///
  /// `opens` is asked when a node is found and again when its turn comes. It gets the node's marks,
  /// a distance that nothing in it is nearer than, and its least element if all lie on one spot.
  @inlinable
  package func search(
    around origin: Point, opening opens: (Element.Marks, _ meters: Double, Element?) -> Bool,
    _ body: (Element, _ meters: Double) -> Void
  ) {
    var opened: [Subtree] = []
    var queue = Heap<Candidate>()
    func isWanted(_ child: Candidate) -> Bool {
      opens(
        opened[child.parent].children[child.index].totals.marks, child.meters,
        Self.leastElement(of: opened[child.parent], at: child.index))
    }
    func open(_ node: Subtree) {
      for index in node.entries.indices {
        body(node.entries[index].element, origin.meters(to: node.entries[index].point))
      }
      guard !node.isLeaf else { return }
      opened.append(node)
      for index in node.children.indices {
        let meters = Self.leastMeters(from: origin, to: node, at: index)
        let child = Candidate(meters: meters, parent: opened.count - 1, index: index)
        if isWanted(child) { queue.push(child, by: Self.isNearer) }
      }
    }

    open(root)
    while let next = queue.pop(by: Self.isNearer) {
      if isWanted(next) { open(opened[next.parent].children[next.index]) }
    }
  }

  /// Of two that are as near, the one that was found last is deeper, and so leads to a leaf sooner.
  @inlinable
  static func isNearer(_ a: Candidate, _ b: Candidate) -> Bool {
    (a.meters, b.parent, a.index) < (b.meters, a.parent, b.index)
  }

  @inlinable
  static func reaches(_ box: Box, from node: Subtree, at index: Int) -> Bool {
    node.isLeaf
      ? box.contains(node.entries[index].point) : box.intersects(node.children[index].totals.bounds)
  }

  @inlinable
  static func leastMeters(from origin: Point, to node: Subtree, at index: Int) -> Double {
    guard !node.isLeaf else { return origin.meters(to: node.entries[index].point) }
    let bounds = node.children[index].totals.bounds
    return bounds.isPoint
      ? origin.meters(to: Point(x: bounds.minX, y: bounds.minY)) : origin.leastMeters(to: bounds)
  }

  /// The least element of an entry or child, where that is known without opening it.
  ///
  /// It is known for a subtree on one spot, so a crowd there is opened only as far as it is read.
  @inlinable
  static func leastElement(of node: Subtree, at index: Int) -> Element? {
    guard !node.isLeaf else { return node.entries[index].element }
    return node.children[index].totals.bounds.isPoint ? node.children[index].first?.element : nil
  }
}

/// An entry or child of an opened node, and the least distance to anything in it.
@usableFromInline
struct Candidate {
  @usableFromInline let meters: Double
  @usableFromInline let parent: Int
  @usableFromInline let index: Int

  @inlinable
  init(meters: Double, parent: Int, index: Int) {
    self.meters = meters
    self.parent = parent
    self.index = index
  }
}

/// A binary heap that gives up its least element first.
@usableFromInline
struct Heap<Element> {
  @usableFromInline var elements: [Element] = []

  @inlinable
  init() {}

  @inlinable
  mutating func push(_ element: Element, by precedes: (Element, Element) -> Bool) {
    var index = elements.count
    elements.append(element)
    while index > 0, precedes(elements[index], elements[(index - 1) / 2]) {
      elements.swapAt(index, (index - 1) / 2)
      index = (index - 1) / 2
    }
  }

  @inlinable
  mutating func pop(by precedes: (Element, Element) -> Bool) -> Element? {
    guard !elements.isEmpty else { return nil }
    elements.swapAt(0, elements.count - 1)
    let least = elements.removeLast()
    var index = 0
    while case var child = 2 * index + 1, child < elements.count {
      if child + 1 < elements.count, precedes(elements[child + 1], elements[child]) { child += 1 }
      guard precedes(elements[child], elements[index]) else { break }
      elements.swapAt(index, child)
      index = child
    }
    return least
  }
}
