import CLinux
import Foundation

/// Keeps reading from clients that were answered while they were still sending.
///
/// Closing a socket with unread input resets it, and the client then loses the reply.
final class Drain {
  /// Becomes readable when there is input to discard.
  let descriptor = epoll_create1(Int32(EPOLL_CLOEXEC))
  private let capacity: Int
  private var deadlines: [Int32: Uptime] = [:]

  init(capacity: Int) {
    self.capacity = capacity
  }

  deinit {
    close(descriptor)
  }

  /// Keeps a socket open that its owner is about to close.
  func adopt(_ socket: Socket, until deadline: Uptime) {
    guard deadlines.count < capacity else { return }
    let copy = fcntl(socket.descriptor, F_DUPFD_CLOEXEC, 0)
    guard copy >= 0 else { return }
    var event = epoll_event(events: EPOLLIN.rawValue, data: epoll_data_t(fd: copy))
    epoll_ctl(descriptor, EPOLL_CTL_ADD, copy, &event)
    deadlines[copy] = deadline
  }

  func discardInput() {
    guard !deadlines.isEmpty else { return }
    var events = [epoll_event](repeating: epoll_event(), count: 64)
    let count = epoll_wait(descriptor, &events, Int32(events.count), 0)
    for event in events.prefix(max(0, Int(count))) {
      // With MSG_TRUNC, TCP drops the bytes instead of copying them.
      let dropped = recv(event.data.fd, nil, 1 << 20, Int32(MSG_TRUNC | MSG_DONTWAIT))
      if dropped == 0 || dropped < 0 && errno != EAGAIN { release(event.data.fd) }
    }
  }

  func closeExpired(at now: Uptime) {
    for (socket, deadline) in deadlines where deadline < now { release(socket) }
  }

  func closeAll() {
    for socket in deadlines.keys { release(socket) }
  }

  private func release(_ socket: Int32) {
    epoll_ctl(descriptor, EPOLL_CTL_DEL, socket, nil)
    close(socket)
    deadlines[socket] = nil
  }
}
