import Foundation

/// Asks iOS not to suspend the app until `end()`. Other systems need no asking.
struct BackgroundTime: Sendable {
  private let ended = DispatchSemaphore(value: 0)

  init() {
    #if canImport(UIKit)
      // The time lasts while the block runs. The system calls it once more when time is up.
      ProcessInfo.processInfo.performExpiringActivity(withReason: "Finishing a request") {
        [ended] isExpired in
        if isExpired { ended.signal() } else { ended.wait() }
      }
    #endif
  }

  func end() { ended.signal() }
}
