import CLinux
// A whole-module build takes `sockaddr` to be from here.
import CMicroHTTPD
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

extension Socket {
  /// Opens a listener.
  init(listeningOn host: String, port: Int) throws(ServerError) {
    func failure(_ reason: String) -> ServerError {
      ServerError(description: "cannot listen on \(host) port \(port): \(reason)")
    }
    guard (0...65_535).contains(port) else { throw failure("ports run from 0 to 65535") }
    var hints = addrinfo()
    hints.ai_socktype = Int32(SOCK_STREAM.rawValue)
    var found: UnsafeMutablePointer<addrinfo>?
    let name = host.trimmingCharacters(in: ["[", "]"])
    let status = getaddrinfo(name, String(port), &hints, &found)
    guard status == 0, let found else { throw failure(String(cString: gai_strerror(status))) }
    defer { freeaddrinfo(found) }

    // Of the two addresses of a name such as localhost, every client tries the IPv4 one.
    let addresses = sequence(first: found.pointee) { $0.ai_next?.pointee }
    let address = addresses.first { $0.ai_family == AF_INET } ?? found.pointee
    let flags = Int32(SOCK_CLOEXEC.rawValue)
    self.init(descriptor: socket(address.ai_family, address.ai_socktype | flags, 0))
    guard descriptor >= 0 else { throw failure(String(cString: strerror(errno))) }
    set(SO_REUSEADDR, level: SOL_SOCKET, to: 1)
    set(IPV6_V6ONLY, level: Int32(IPPROTO_IPV6), to: 0)
    // Connections inherit these. Probes find a feed's client that vanished without a word.
    set(SO_KEEPALIVE, level: SOL_SOCKET, to: 1)
    for (option, value) in [(TCP_NODELAY, 1), (TCP_KEEPIDLE, 120), (TCP_KEEPINTVL, 20)] {
      set(option, level: Int32(IPPROTO_TCP), to: Int32(value))
    }
    // Otherwise the kernel takes megabytes of reply for each client that is not reading.
    set(TCP_NOTSENT_LOWAT, level: Int32(IPPROTO_TCP), to: 256 << 10)
    guard bind(descriptor, address.ai_addr, address.ai_addrlen) == 0, listen(descriptor, .max) == 0
    else {
      let reason =
        errno == EADDRINUSE ? "the port is already in use" : String(cString: strerror(errno))
      close()
      throw failure(reason)
    }
  }

  /// Blocks until a client connects. Nil for a failure, whose cause is in `errno`.
  func accept() -> Socket? {
    let client = accept_client(descriptor)
    return client >= 0 ? Socket(descriptor: client) : nil
  }
}
