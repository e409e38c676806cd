import Foundation

/// A numeric IPv4 or IPv6 address.
struct Address: Equatable {
  private let bytes: [UInt8]

  private init?(_ text: String) {
    let isVersion6 = text.contains(":")
    var bytes = [UInt8](repeating: 0, count: isVersion6 ? 16 : 4)
    let bare = text.trimmingCharacters(in: ["[", "]"])
    guard inet_pton(isVersion6 ? AF_INET6 : AF_INET, bare, &bytes) == 1 else { return nil }
    self.bytes = bytes
  }

  /// Whether a connection to `host` can only arrive at the server that listens on `boundHost`.
  static func connecting(to host: String, reachesOnly boundHost: String, port: Int) -> Bool {
    guard let port = UInt16(exactly: port) else { return false }
    var bound = candidates(for: boundHost)
    if bound.count > 1 { bound = bound.filter { $0.hasListener(on: port) } }
    guard bound.count == 1, let server = bound.first else { return false }
    // `localhost` is two addresses, and another program may listen on the server's other one.
    let targets = candidates(for: host)
    return targets.contains(where: server.answers)
      && targets.allSatisfy { server.answers(at: $0) || !$0.hasListener(on: port) }
  }

  /// No name but `localhost` counts: what DNS says now, it need not say at the next look-up.
  private static func candidates(for host: String) -> [Address] {
    (host.lowercased() == "localhost" ? ["127.0.0.1", "::1"] : [host]).compactMap(Address.init)
  }

  private var isLoopback: Bool { bytes.count == 4 ? bytes[0] == 127 : self == Address("::1") }

  private func answers(at target: Address) -> Bool {
    let isWildcard = bytes.allSatisfy { $0 == 0 }
    return target == self || (isWildcard && target.isLoopback && target.bytes.count == bytes.count)
  }

  /// Finds out by binding, which sends nothing to whoever is there.
  private func hasListener(on port: UInt16) -> Bool {
    #if canImport(Glibc)
      let stream = Int32(SOCK_STREAM.rawValue)
    #else
      let stream = SOCK_STREAM
    #endif
    let probe = socket(bytes.count == 4 ? AF_INET : AF_INET6, stream, 0)
    guard probe >= 0 else { return errno != EAFNOSUPPORT }
    defer { close(probe) }
    var enabled: Int32 = 1
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &enabled, socklen_t(MemoryLayout<Int32>.size))

    func isTaken<SocketAddress>(_ address: SocketAddress) -> Bool {
      withUnsafeBytes(of: address) {
        let generic = $0.baseAddress?.assumingMemoryBound(to: sockaddr.self)
        return bind(probe, generic, socklen_t($0.count)) != 0 && errno != EADDRNOTAVAIL
      }
    }
    if bytes.count == 4 {
      var address = sockaddr_in()
      address.sin_family = sa_family_t(AF_INET)
      address.sin_port = port.bigEndian
      withUnsafeMutableBytes(of: &address.sin_addr) { $0.copyBytes(from: bytes) }
      return isTaken(address)
    }
    var address = sockaddr_in6()
    address.sin6_family = sa_family_t(AF_INET6)
    address.sin6_port = port.bigEndian
    withUnsafeMutableBytes(of: &address.sin6_addr) { $0.copyBytes(from: bytes) }
    return isTaken(address)
  }
}
