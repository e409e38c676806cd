/// A query's time goes mostly to waiting for memory. So the walk borrows nodes, since retaining one
/// waits for it, and asks for all the nodes that it will open before it opens the first.
extension PointTree {
  @usableFromInline typealias Entries = UnsafeBufferPointer<Placed<Element>>

  /// Sibling nodes, with a bit for each that reaches into the box and is still to be visited.
  @usableFromInline typealias Level = (nodes: UnsafePointer<Subtree>, pending: UInt64)

  /// Goes through the leaves that reach into `box`, in order, until `leaf` returns false.
  ///
  /// Each node that lies wholly inside is first offered to `takesWhole`, and opened only if that
  /// declines it. The walk is a loop because recursion would keep the closures from being inlined.
  @inlinable @inline(__always)
  func walk(in box: Box, takesWhole: (UnsafePointer<Subtree>) -> Bool, leaf: (Entries) -> Bool) {
    guard box.intersects(root.totals.bounds) else { return }
    // No node is narrower than 12, so no memory holds a tree that is 16 deep.
    withUnsafeTemporaryAllocation(of: Level.self, capacity: 16) { path in
      withUnsafePointer(to: root) { root in
        var depth = 0
        path[0] = (root, 1)
        while depth >= 0 {
          let (nodes, pending) = path[depth]
          guard pending != 0 else {
            depth -= 1
            continue
          }
          path[depth].pending &= pending - 1
          let node = nodes + pending.trailingZeroBitCount
          if box.contains(node.pointee.totals.bounds), takesWhole(node) { continue }
          let children = UnsafeBufferPointer(node.pointee.children.memory)
          if let first = children.baseAddress {
            depth += 1
            path[depth] = (first, Self.fetch(children, reaching: box))
          } else if !leaf(Entries(node.pointee.entries.memory)) {
            return
          }
        }
      }
    }
  }

  /// Starts to fetch what lies below each node that reaches into the box, and gives it a bit.
  @inlinable @inline(__always)
  static func fetch(_ nodes: UnsafeBufferPointer<Subtree>, reaching box: Box) -> UInt64 {
    var bits: UInt64 = 0
    for index in nodes.indices where box.intersects(nodes[index].totals.bounds) {
      bits |= 1 &<< index
      fetch(UnsafeRawBufferPointer(nodes[index].entries.memory))
      // Of most nodes the walk reads only the bounds, which come first.
      let children = nodes[index].children.memory
      if let first = children.baseAddress {
        for child in children.indices { Element.prefetch(first + child) }
      }
    }
    return bits
  }

  @inlinable @inline(__always)
  static func fetch(_ memory: UnsafeRawBufferPointer) {
    guard let start = memory.baseAddress else { return }
    for offset in stride(from: 0, to: memory.count, by: 64) { Element.prefetch(start + offset) }
  }
}
