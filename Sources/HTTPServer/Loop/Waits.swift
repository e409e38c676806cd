import Foundation

/// A task's wait for something other than its client.
struct Wait {
  enum Event: Equatable {
    case input(socket: Int32)
    /// The loop has nothing else to do.
    case lull
  }

  let event: Event
  let deadline: Uptime
  /// Told whether the event has come.
  let waiter: CheckedContinuation<Bool, Never>

  fileprivate var socket: Int32? { if case .input(let socket) = event { socket } else { nil } }
}

/// All that a loop waits for. A class, since a waiter may add a wait as soon as it is resumed.
final class Waits {
  private static let longestLinger = Duration.microseconds(200)

  private var waits: [Wait] = []
  private var lingerLeft = Duration.zero

  func add(_ wait: Wait) {
    waits.append(wait)
  }

  /// Returns whether there were any to end.
  func endLulls(at now: Uptime, isIdle: () -> Bool) -> Bool {
    guard let first = waits.firstIndex(where: { $0.event == .lull }) else { return false }
    let isIdle = isIdle()
    guard isIdle || waits[first].deadline < now else { return false }
    let lulls = waits.filter { $0.event == .lull }
    waits.removeAll { $0.event == .lull }
    for lull in lulls { lull.waiter.resume(returning: isIdle) }
    return true
  }

  /// Earns time to linger, so that a loop with little to do spends little on that.
  func noteWork(_ time: Duration) {
    lingerLeft = min(lingerLeft + time, Self.longestLinger)
  }

  /// Sleeps until there is input for the loop or for a task, and returns the descriptors that have it.
  ///
  /// It keeps looking for a moment first. Under load the next input is near, and to wake a core that
  /// has gone idle would cost its sender, and delay it.
  func poll(_ own: [Int32], milliseconds: Int32) -> [Int32] {
    var polled = (own + waits.compactMap(\.socket)).map {
      pollfd(fd: $0, events: Int16(POLLIN), revents: 0)
    }
    guard !polled.isEmpty else { return [] }
    if milliseconds == 0 || !linger(over: &polled) {
      Foundation.poll(&polled, nfds_t(polled.count), milliseconds)
    }
    return polled.compactMap { $0.revents == 0 ? nil : $0.fd }
  }

  private func linger(over polled: inout [pollfd]) -> Bool {
    let end = ContinuousClock.now + lingerLeft
    defer { lingerLeft = max(end - .now, .zero) }
    while .now < end {
      if Foundation.poll(&polled, nfds_t(polled.count), 0) > 0 { return true }
      sched_yield()
    }
    return false
  }

  func endWatches(ready: [Int32], at now: Uptime) {
    for wait in exchange(&waits, with: []) {
      if let socket = wait.socket, ready.contains(socket) || wait.deadline < now {
        wait.waiter.resume(returning: ready.contains(socket))
      } else {
        waits.append(wait)
      }
    }
  }

  func endAll() {
    while let wait = waits.popLast() { wait.waiter.resume(returning: false) }
  }
}
