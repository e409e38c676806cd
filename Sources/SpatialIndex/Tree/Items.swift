/// A copy-on-write array that keeps the address and count of its items beside its reference to
/// them. So they can be read, or prefetched, without first waiting for the memory of a header.
///
/// Unchecked because the items are written only by the one value that holds their `Owner`.
@usableFromInline
struct Items<Element: Sendable, Totals: Summary>: RandomAccessCollection, @unchecked Sendable {
  @usableFromInline
  final class Owner {
    @usableFromInline var memory: UnsafeMutableBufferPointer<Element>

    @inlinable
    init(_ memory: UnsafeMutableBufferPointer<Element>) {
      self.memory = memory
    }

    @inlinable
    deinit {
      Totals.prefetch(objectsOf: .init(memory))
      memory.deinitialize().deallocate()
    }
  }

  /// Valid for as long as this value lives unchanged.
  @usableFromInline var memory = UnsafeMutableBufferPointer<Element>(start: nil, count: 0)
  @usableFromInline var owner: Owner?

  @inlinable
  init(_ elements: [Element]) {
    if !elements.isEmpty { replaceSubrange(0..<0, with: elements) }
  }

  @inlinable var startIndex: Int { 0 }
  @inlinable var endIndex: Int { memory.count }

  @inlinable
  subscript(index: Int) -> Element {
    _read {
      precondition(indices.contains(index))
      yield memory[index]
    }
    _modify {
      precondition(indices.contains(index))
      if !isKnownUniquelyReferenced(&owner) { replaceSubrange(0..<0, with: []) }
      yield &memory[index]
    }
  }

  @inlinable
  mutating func replaceSubrange(_ range: Range<Int>, with elements: [Element]) {
    precondition(range.lowerBound >= 0 && range.upperBound <= count)
    let new = UnsafeMutableBufferPointer<Element>.allocate(
      capacity: count - range.count + elements.count)
    let (head, tail) = (
      memory.extracting(..<range.lowerBound), memory.extracting(range.upperBound...)
    )
    let rest = new.extracting((head.count + elements.count)...)
    _ = new.extracting(head.count...).initialize(fromContentsOf: elements)
    if isKnownUniquelyReferenced(&owner) {
      // A copy would wait for the memory of all that the items refer to.
      _ = (new.moveInitialize(fromContentsOf: head), rest.moveInitialize(fromContentsOf: tail))
      memory.extracting(range).deinitialize()
      memory.deallocate()
      owner?.memory = new
    } else {
      Totals.prefetch(objectsOf: .init(memory))
      _ = (new.initialize(fromContentsOf: head), rest.initialize(fromContentsOf: tail))
      owner = Owner(new)
    }
    memory = new
  }
}
