import Foundation

/// The memory that all request bodies share. Unchecked because `lock` guards every count.
final class BodyBudget: @unchecked Sendable {
  /// One request's share, which is given back when the lease is dropped.
  final class Lease: @unchecked Sendable {
    private let budget: BodyBudget
    private var held = 0

    fileprivate init(budget: BodyBudget) {
      self.budget = budget
    }

    deinit {
      budget.lock.withLock { budget.free += held }
    }

    func grow(by count: Int) -> Bool {
      budget.lock.withLock {
        // The last eighth is kept for small bodies, which a few slow uploads must not shut out.
        let reserved = held + count > budget.size / 256 ? budget.size / 8 : 0
        guard count <= budget.free - reserved else { return false }
        budget.free -= count
        held += count
        return true
      }
    }
  }

  private let lock = NSLock()
  private let size: Int
  private var free: Int

  init(bytes: Int) {
    size = bytes
    free = bytes
  }

  func lease() -> Lease {
    Lease(budget: self)
  }
}
