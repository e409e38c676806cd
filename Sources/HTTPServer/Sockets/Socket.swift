import CLinux
import Foundation

/// The system calls that the server makes on a TCP socket. It does not own the descriptor.
struct Socket {
  let descriptor: Int32

  var hasUnreadInput: Bool {
    var byte: UInt8 = 0
    return recv(descriptor, &byte, 1, Int32(MSG_PEEK | MSG_DONTWAIT)) > 0
  }

  var localPort: Int { Int(name(from: getsockname).port) ?? 0 }

  /// The other end's address, with an IPv4 client of an IPv6 socket in its usual form.
  var remoteAddress: String {
    let host = name(from: getpeername).host
    return host.hasPrefix("::ffff:") && host.contains(".") ? String(host.dropFirst(7)) : host
  }

  /// Whether the other end of each socket has closed its sending side or vanished.
  static func haveHungUp(_ sockets: [Socket]) -> [Bool] {
    // POLLRDHUP, which Swift does not import, has the value of epoll's flag.
    var requests = sockets.map {
      pollfd(fd: $0.descriptor, events: Int16(EPOLLRDHUP.rawValue), revents: 0)
    }
    poll(&requests, nfds_t(requests.count), 0)
    return requests.map { $0.revents != 0 }
  }

  /// Lifts the process's limit on open files, often 1,024, as far as it may, and returns it.
  static func raiseDescriptorLimit() -> Int {
    let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
    var limit = rlimit()
    getrlimit(resource, &limit)
    var raised = rlimit(rlim_cur: limit.rlim_max, rlim_max: limit.rlim_max)
    return Int(clamping: setrlimit(resource, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur)
  }

  func set(_ option: Int32, level: Int32, to value: Int32) {
    var value = value
    setsockopt(descriptor, level, option, &value, socklen_t(MemoryLayout<Int32>.size))
  }

  /// Sends what the kernel is holding back in the hope of a fuller packet.
  func flush() {
    set(TCP_CORK, level: Int32(IPPROTO_TCP), to: 0)
  }

  /// Ends the connection with a reset, which is what connecting to no address does on Linux.
  func reset() {
    var nowhere = sockaddr()
    _ = connect(descriptor, &nowhere, socklen_t(MemoryLayout<sockaddr>.size))
  }

  func shutDown() {
    shutdown(descriptor, Int32(SHUT_RDWR))
  }

  func close() {
    Foundation.close(descriptor)
  }

  private func name(
    from lookUp: (Int32, UnsafeMutablePointer<sockaddr>, UnsafeMutablePointer<socklen_t>) -> Int32
  ) -> (host: String, port: String) {
    var storage = sockaddr_storage()
    var length = socklen_t(MemoryLayout<sockaddr_storage>.size)
    var host = [CChar](repeating: 0, count: 64)
    var port = [CChar](repeating: 0, count: 8)
    withUnsafeMutablePointer(to: &storage) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) { address in
        guard lookUp(descriptor, address, &length) == 0 else { return }
        getnameinfo(address, length, &host, 64, &port, 8, NI_NUMERICHOST | NI_NUMERICSERV)
      }
    }
    return (String(utf8String: host) ?? "", String(utf8String: port) ?? "")
  }
}
