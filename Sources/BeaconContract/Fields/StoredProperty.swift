/// A stored property of a struct, reached by its offset.
///
/// Following a key path copies the whole struct, which for a table of fields or columns was much of
/// the time of starting and of taking in sightings.
@usableFromInline
package struct StoredProperty<Root, Value>: Sendable {
  @usableFromInline package let offset: Int

  package init(_ path: WritableKeyPath<Root, Value>) {
    guard let offset = MemoryLayout<Root>.offset(of: path) else {
      preconditionFailure("\(path) is not a stored property")
    }
    self.offset = offset
  }

  @inlinable @inline(__always)
  package func values(in roots: [Root]) -> [Value] {
    roots.withUnsafeBufferPointer { roots in
      guard let start = roots.baseAddress else { return [] }
      return roots.indices.map { value(at: start + $0) }
    }
  }

  @inlinable @inline(__always)
  func value(at root: UnsafePointer<Root>) -> Value {
    (UnsafeRawPointer(root) + offset).assumingMemoryBound(to: Value.self).pointee
  }
}
