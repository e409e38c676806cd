import CLinux
import Foundation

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
