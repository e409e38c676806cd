/// An edit leaves the totals of the branches above it stale, until `summarize`.
extension Node {
  /// Replaces the entry that `matches`, or else adds one. Returns the entry that was replaced.
  @inlinable
  mutating func update(
    _ entry: Entry, at key: Entry.Key, _ isPast: (Entry) -> Bool, matches: (Entry) -> Bool
  ) -> Entry? {
    editRoot(key, isPast) { entries, index in
      guard index > 0, matches(entries[index - 1]) else {
        entries.replaceSubrange(index..<index, with: [entry])
        return nil
      }
      defer { entries[index - 1] = entry }
      return entries[index - 1]
    }
  }

  /// Removes the last entry that is not past, if it `matches`.
  @inlinable
  mutating func remove(at key: Entry.Key, _ isPast: (Entry) -> Bool, matches: (Entry) -> Bool)
    -> Entry?
  {
    editRoot(key, isPast) { entries, index in
      guard index > 0, matches(entries[index - 1]) else { return nil }
      defer { entries.replaceSubrange(index - 1..<index, with: []) }
      return entries[index - 1]
    }
  }

  /// Puts an entry in place of the last that is not past, if that `matches`. False unless it was
  /// also put in order, which takes no second search if its place is within the same leaf. The old
  /// entry is gone either way.
  @inlinable
  mutating func replace(
    at key: Entry.Key, _ isPast: (Entry) -> Bool, matches: (Entry) -> Bool, with entry: Entry,
    before isPastNew: (Entry) -> Bool
  ) -> Bool {
    var isPlaced = false
    _ = editRoot(key, isPast) { entries, index in
      guard index > 0, matches(entries[index - 1]) else { return nil }
      var (old, new) = (index - 1, Self.bisect(entries.indices) { isPastNew(entries[$0]) })
      isPlaced = new > 0 && new < entries.count
      guard isPlaced else {
        entries.replaceSubrange(old..<index, with: [])
        return nil
      }
      if new > old { new -= 1 }
      entries[old] = entry
      while old != new {
        let next = old < new ? old + 1 : old - 1
        entries.memory.swapAt(old, next)
        old = next
      }
      return nil
    }
    return isPlaced
  }

  /// Changes a leaf, given the index of its first entry that is past.
  @usableFromInline typealias Change = (inout Items<Entry, Totals>, Int) -> Entry?

  @inlinable
  mutating func editRoot(_ key: Entry.Key, _ isPast: (Entry) -> Bool, _ change: Change) -> Entry? {
    let result = edit(key, isPast, change)
    if width > Self.maximumWidth {
      self = Node(children: halves())
    } else if children.count == 1 {
      self = children[0]
    }
    return result
  }

  @inlinable
  mutating func edit(_ key: Entry.Key, _ isPast: (Entry) -> Bool, _ change: Change) -> Entry? {
    guard !isLeaf else {
      Totals.prefetch(objectsOf: .init(entries.memory))
      defer { summarize() }
      return change(&entries, entryIndex(isPast))
    }
    let index = childIndex(key, isPast)
    count -= children.memory[index].count
    let result = children[index].edit(key, isPast, change)
    count += children.memory[index].count
    rebalanceChild(at: index)
    if index == 0 { firstKey = children.memory[0].firstKey }
    isStale = true
    return result
  }

  @inlinable
  mutating func rebalanceChild(at index: Int) {
    var index = index
    if children[index].width < Self.minimumWidth {
      index = max(index - 1, 0)
      let (left, right) = (children[index], children[index + 1])
      let joined = Node(
        entries: Array(left.entries) + right.entries,
        children: Array(left.children) + right.children)
      children.replaceSubrange(index..<index + 2, with: [joined])
    }
    if children[index].width > Self.maximumWidth {
      children.replaceSubrange(index..<index + 1, with: children[index].halves())
    }
  }

  @inlinable
  mutating func summarizeIfStale(unless isDeferred: Bool) {
    if isStale, !isDeferred { summarize() }
  }

  @inlinable
  func halves() -> [Node] {
    let half = width / 2
    return [
      Node(entries: Array(entries.prefix(half)), children: Array(children.prefix(half))),
      Node(entries: Array(entries.dropFirst(half)), children: Array(children.dropFirst(half))),
    ]
  }
}
