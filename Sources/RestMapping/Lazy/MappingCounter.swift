import Foundation

/// Counts the lazy values that were mapped by being read, rather than by `load` or `prefetch`.
///
/// Give one to a mapper in a test, to find a field that should have been eager.
/// It is Sendable because a lock guards the count.
public final class MappingCounter: @unchecked Sendable {
  private let lock = NSLock()
  private var total = 0

  /// Makes a counter at zero.
  public init() {}

  /// The number so far.
  public var count: Int { lock.withLock { total } }

  func increment() { lock.withLock { total += 1 } }
}
