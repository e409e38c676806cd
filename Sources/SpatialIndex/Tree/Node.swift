/// A B+tree node, and so a whole tree. Its arrays make it copy-on-write, one path at a time.
///
/// Entries are in the order of their keys, which need not differ. Callers steer it with the key that
/// they seek, and with `isPast`, which tells whether an entry sorts after the one that they seek.
@usableFromInline
struct Node<Totals: Summary>: Sendable where Totals.Entry: Keyed {
  @usableFromInline typealias Entry = Totals.Entry

  @usableFromInline var totals = Totals()
  /// Whether `totals` has yet to take in an edit.
  @usableFromInline var isStale = false
  @usableFromInline var count = 0
  /// Searching by this, or copying it, does not wait for the memory of the first entry.
  @usableFromInline var firstKey: Entry.Key?
  /// Empty in a branch.
  @usableFromInline var entries: Items<Entry, Totals>
  /// Empty in a leaf.
  @usableFromInline var children: Items<Node, Totals>

  @inlinable static var maximumWidth: Int { 32 }
  @inlinable static var minimumWidth: Int { 12 }
  @inlinable var width: Int { entries.count + children.count }
  @inlinable var isLeaf: Bool { children.isEmpty }
  @inlinable var first: Entry? { isLeaf ? entries.first : children[0].first }

  @inlinable
  init(entries: [Entry] = [], children: [Node] = []) {
    self.entries = Items(entries)
    self.children = Items(children)
    summarize()
  }

  /// Packs entries, given in order by their rank, into as few nodes as can hold them.
  @inlinable
  init(count: Int, prefetch: (Int) -> Void, entry: (Int) -> Entry) {
    var level = Self.runs(count).map { run in
      for rank in run { prefetch(rank) }
      return Node(entries: run.map(entry))
    }
    while level.count > 1 {
      level = Self.runs(level.count).map { Node(children: Array(level[$0])) }
    }
    self = level.first ?? Node()
  }

  @inlinable
  static func runs(_ count: Int) -> [Range<Int>] {
    let runs = (count + maximumWidth - 1) / maximumWidth
    return (0..<runs).map { $0 * count / runs..<($0 + 1) * count / runs }
  }

  @inlinable
  mutating func summarize() {
    var totals = Totals()
    var count = entries.count
    for index in entries.indices { totals.add(entries.memory[index]) }
    for index in children.indices {
      if children.memory[index].isStale { children[index].summarize() }
      totals.merge(children.memory[index].totals)
      count += children.memory[index].count
    }
    (self.totals, self.count, isStale) = (totals, count, false)
    firstKey = isLeaf ? entries.first?.key : children[0].firstKey
  }
}

// MARK: - Searching

extension Node {
  /// The last entry that is not past.
  @inlinable
  func last(upTo key: Entry.Key, _ isPast: (Entry) -> Bool) -> Entry? {
    guard isLeaf else {
      return children.memory.baseAddress?[childIndex(key, isPast)].last(upTo: key, isPast)
    }
    Totals.prefetch(objectsOf: .init(entries.memory))
    let index = entryIndex(isPast)
    return index > 0 ? entries[index - 1] : nil
  }

  /// Visits the entries that are past, in order, but none under a node that `opens` declines.
  /// Returns false once `body` has.
  @inlinable
  func forEach(
    from key: Entry.Key?, _ isPast: (Entry) -> Bool, isAllPast: Bool = false,
    opening opens: (Totals, Int) -> Bool,
    _ body: (Entry) -> Bool
  ) -> Bool {
    guard opens(totals, count) else { return true }
    let start = isAllPast ? 0 : isLeaf ? entryIndex(isPast) : childIndex(key, isPast)
    for index in start..<width {
      let goesOn =
        isLeaf
        ? body(entries[index])
        : children[index].forEach(
          from: key, isPast, isAllPast: isAllPast || index > start, opening: opens, body)
      guard goesOn else { return false }
    }
    return true
  }

  @inlinable
  func entryIndex(_ isPast: (Entry) -> Bool) -> Int {
    Self.bisect(entries.indices) { isPast(entries[$0]) }
  }

  @inlinable
  func childIndex(_ key: Entry.Key?, _ isPast: (Entry) -> Bool) -> Int {
    Self.bisect(1..<children.count) {
      if let key, let firstKey = children.memory[$0].firstKey, key != firstKey {
        return key < firstKey
      }
      return children[$0].first.map(isPast) ?? false
    } - 1
  }

  /// The first index that is past, or the end of the range.
  @inlinable
  static func bisect(_ range: Range<Int>, _ isPast: (Int) -> Bool) -> Int {
    var (low, high) = (range.lowerBound, range.upperBound)
    while low < high {
      let middle = (low + high) / 2
      if isPast(middle) { high = middle } else { low = middle + 1 }
    }
    return low
  }
}

/// What a tree node knows about all the entries beneath it.
@usableFromInline
package protocol Summary: Sendable {
  associatedtype Entry: Sendable

  /// The summary of no entries.
  init()
  mutating func add(_ entry: Entry)
  mutating func merge(_ other: Self)
  /// Starts to fetch the objects that some values refer to, which would otherwise be waited for one
  /// by one. That takes C, which apps do not link, so by default it does nothing.
  static func prefetch(objectsOf values: UnsafeRawBufferPointer)
}

extension Summary {
  @inlinable
  package static func prefetch(objectsOf values: UnsafeRawBufferPointer) {}

  @inlinable
  static func prefetch<Value>(_ values: [Value], at index: Int) {
    values.withUnsafeBufferPointer { prefetch(objectsOf: .init($0.extracting(index...index))) }
  }
}

/// For trees that need order alone.
@usableFromInline
package struct NoSummary<Entry: Sendable>: Summary {
  @inlinable package init() {}
  @inlinable package func add(_ entry: Entry) {}
  @inlinable package func merge(_ other: Self) {}
}

/// How many of the entries under a node pass a test, as far as its summary shows.
@usableFromInline
package enum Share: Sendable {
  case noneOfThem, unknown, all
}
