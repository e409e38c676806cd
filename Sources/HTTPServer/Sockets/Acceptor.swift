import Foundation

/// Gives each new connection to the loop that has the fewest, and holds the total to a limit.
///
/// Loops that accepted for themselves would leave a proxy's few connections on one of them.
/// Unchecked because `condition` guards every variable.
final class Acceptor: @unchecked Sendable {
  let limit: Int
  private let listener: Socket
  private let condition = NSCondition()
  private var counts: [Int]
  private var isStopped = false

  /// Takes over the listener.
  init(listener: Socket, loops: Int, limit: Int) {
    self.listener = listener
    self.limit = limit
    counts = Array(repeating: 0, count: loops)
  }

  deinit {
    listener.close()
  }

  /// Whether new clients are being left to wait.
  var isFull: Bool { condition.withLock { !hasRoom } }
  private var hasRoom: Bool { counts.reduce(0, +) < limit }

  /// Blocks until stopped. Each connection counts against its loop until ``release(from:)``.
  func run(_ handOver: (Socket, _ loop: Int) -> Void) {
    while waitForRoom() {
      if let socket = listener.accept() {
        handOver(socket, reserve())
      } else if [EMFILE, ENFILE, ENOBUFS, ENOMEM].contains(errno) {
        Thread.sleep(forTimeInterval: 0.05)
      }
    }
  }

  func release(from loop: Int) {
    condition.withLock {
      counts[loop] -= 1
      condition.signal()
    }
  }

  /// Refuses new connections from now on.
  func stop() {
    condition.withLock {
      isStopped = true
      condition.signal()
    }
    listener.shutDown()
  }

  private func waitForRoom() -> Bool {
    condition.withLock {
      while !hasRoom, !isStopped { condition.wait() }
      return !isStopped
    }
  }

  private func reserve() -> Int {
    condition.withLock {
      let loop = counts.indices.min { counts[$0] < counts[$1] } ?? 0
      counts[loop] += 1
      return loop
    }
  }
}
