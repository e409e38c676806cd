import BeaconContract
import BeaconRegistry
import Foundation
import RestRouting

/// Holds each key to a rate on this server, allowing a burst of one second's worth.
///
/// Unchecked because `lock` guards `busyUntil`.
final class RateLimiter: @unchecked Sendable {
  private let perSecond: Double
  private let lock = NSLock()
  /// When each key will have paid for the requests that it has made.
  private var busyUntil: [Int32: ContinuousClock.Instant] = [:]

  init(perSecond: Double) {
    self.perSecond = perSecond
  }

  func admit(_ key: Key) throws {
    let cost = Duration.seconds(1 / perSecond)
    let now = ContinuousClock.now
    try lock.withLock {
      let paidAt = max(busyUntil[key.id] ?? now, now) + cost
      let wait = paidAt - now - max(.seconds(1), cost)
      guard wait <= .zero else {
        throw Refusal(
          error: .rateLimited("The key is past its rate limit of \(perSecond) requests a second."),
          headers: ["Retry-After": "\(wait.components.seconds + 1)"])
      }
      busyUntil[key.id] = paidAt
    }
  }
}
