import Foundation

extension Server {
  /// Why the server turned a client away by itself, which no handler gets to see.
  package enum Shedding: String, CaseIterable, Sendable {
    case slowSender = "slow_sender"
    case slowReader = "slow_reader"
    case noRoomForReply = "no_room_for_reply"
    case noRoomForConnection = "no_room_for_connection"
  }

  /// A server's own figures, at most a quarter of a second old.
  ///
  /// Unchecked because `lock` guards `latest`.
  package final class Gauges: @unchecked Sendable {
    package struct Reading: Sendable {
      package var connections = 0
      package var unreadReplyBytes = 0
      package var shed: [Shedding: Int] = [:]
    }

    private let lock = NSLock()
    private var latest = Reading()

    package init() {}

    package var reading: Reading { lock.withLock { latest } }

    func update(_ change: (inout Reading) -> Void) {
      lock.withLock { change(&latest) }
    }
  }
}
