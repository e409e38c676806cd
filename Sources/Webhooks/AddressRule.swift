import Foundation

/// Why an address, or an entry of a rule, will not do.
package struct AddressError: Error, CustomStringConvertible {
  package let description: String
}

/// An address of either family. IPv4 is held as IPv6 maps it, so its two spellings are one value.
package struct IPAddress: Hashable, Sendable, CustomStringConvertible {
  fileprivate let bytes: [UInt8]

  /// From 4 bytes or 16.
  init(bytes: [UInt8]) {
    self.bytes = bytes.count == 4 ? [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255] + bytes : bytes
  }

  package init?(_ text: String) {
    var bytes = [UInt8](repeating: 0, count: text.contains(":") ? 16 : 4)
    let bare = text.trimmingCharacters(in: ["[", "]"])
    guard inet_pton(text.contains(":") ? AF_INET6 : AF_INET, bare, &bytes) == 1 else { return nil }
    self.init(bytes: bytes)
  }

  package var description: String {
    let isIPv4 = Network.ipv4.contains(self)
    var text = [CChar](repeating: 0, count: Int(INET6_ADDRSTRLEN))
    let own = Array(bytes.suffix(isIPv4 ? 4 : 16))
    inet_ntop(isIPv4 ? AF_INET : AF_INET6, own, &text, socklen_t(INET6_ADDRSTRLEN))
    return String(decoding: text.prefix { $0 != 0 }.map(UInt8.init), as: UTF8.self)
  }

  /// Whether it belongs to the internet at large.
  fileprivate var isPublic: Bool {
    if Network.translated.contains(self) { return Self(bytes: Array(bytes.suffix(4))).isPublic }
    return (Network.ipv4.contains(self) || Network.globalUnicast.contains(self))
      && !Network.special.contains { $0.contains(self) }
  }
}

private struct Network: Sendable {
  let start: IPAddress
  let bits: Int

  static let ipv4 = Network(known: "0.0.0.0/0")
  static let globalUnicast = Network(known: "2000::/3")
  /// NAT64 passes these on to the IPv4 address in their last bytes.
  static let translated = Network(known: "64:ff9b::/96")
  /// What is private, shared, local, reserved or a tunnel to any of those. 168.63.129.16 is Azure's
  /// address for a machine's own host.
  static let special = [
    "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "168.63.129.16", "169.254.0.0/16",
    "172.16.0.0/12", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16",
    "198.18.0.0/15", "198.51.100.0/24", "203.0.113.0/24", "224.0.0.0/3", "2001::/23",
    "2001:db8::/32", "2002::/16", "3fff::/20",
  ].map(Network.init(known:))

  func contains(_ address: IPAddress) -> Bool {
    (0..<16).allSatisfy { index in
      let unusedBits = 8 - min(max(bits - 8 * index, 0), 8)
      return (start.bytes[index] ^ address.bytes[index]) >> unusedBits == 0
    }
  }
}

extension Network {
  /// An address, with or without a `/` and the length of its prefix.
  init?(_ text: String) {
    let parts = text.components(separatedBy: "/")
    let width = text.contains(":") ? 128 : 32
    guard parts.count <= 2, let start = IPAddress(parts[0]),
      let bits = parts.count == 2 ? Int(parts[1]) : width, (0...width).contains(bits)
    else { return nil }
    self.init(start: start, bits: 128 - width + bits)
  }

  private init(known text: String) {
    guard let network = Network(text) else { preconditionFailure("\(text) is not a network") }
    self = network
  }
}

/// Where a hook may connect: to public addresses, and to what the operator names.
package struct AddressRule: Sendable {
  private var hosts: Set<String> = []
  private var networks: [Network] = []

  package init() {}

  /// Each entry is a host's name, an address, or a network such as `10.1.0.0/16`.
  package init(allowing entries: [String]) throws(AddressError) {
    for entry in entries {
      if let network = Network(entry) {
        networks.append(network)
      } else if entry.wholeMatch(of: #/(?i)([a-z0-9_\-]+\.)*[a-z][a-z0-9_\-]*\.?/#) != nil {
        hosts.insert(Self.canonical(entry))
      } else {
        throw AddressError(
          description: "takes a host's name, an address, or a network such as 10.1.0.0/16, with "
            + "no scheme or port; not \(entry.debugDescription)")
      }
    }
  }

  /// Whether a hook for that host may connect to that address.
  package func allows(_ address: IPAddress, for host: String) -> Bool {
    address.isPublic || hosts.contains(Self.canonical(host))
      || networks.contains { $0.contains(address) }
  }

  /// Refuses what could never be reached, as far as that is known without asking a name server.
  package func check(_ target: Target) throws(AddressError) {
    let host = Self.canonical(target.host)
    let isLocal = host == "localhost" || host.hasSuffix(".localhost")
    let addresses = (isLocal ? ["127.0.0.1", "::1"] : [host]).compactMap(IPAddress.init(_:))
    guard let first = addresses.first, !addresses.contains(where: { allows($0, for: host) }) else {
      return
    }
    throw AddressError(description: Self.refusal(of: first))
  }

  static func refusal(of address: IPAddress) -> String {
    "\(address) is not a public address, and the server's --hook-allow does not name it"
  }

  private static func canonical(_ host: String) -> String {
    String(host.lowercased().dropLast(host.hasSuffix(".") ? 1 : 0))
  }
}
