/// What a tree node knows about all the entries beneath it.
@usableFromInline
protocol Summary: Sendable {
  associatedtype Entry: Sendable

  /// The summary of no entries.
  init()
  mutating func add(_ entry: Entry)
  mutating func merge(_ other: Self)
}

/// For trees that need order alone.
@usableFromInline
struct NoSummary<Entry: Sendable>: Summary {
  @inlinable init() {}
  @inlinable func add(_ entry: Entry) {}
  @inlinable func merge(_ other: Self) {}
}
