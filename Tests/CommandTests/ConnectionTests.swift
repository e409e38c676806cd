import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct ConnectionTests {
  @Test func anUnreachableServerIsOneLine() async throws {
    // A port that is bound, so that nobody else has it, and refuses because it does not listen.
    let descriptor = socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
    defer { close(descriptor) }
    var address = sockaddr_in()
    (address.sin_family, address.sin_addr.s_addr) = (sa_family_t(AF_INET), inet_addr("127.0.0.1"))
    var size = socklen_t(MemoryLayout.size(ofValue: address))
    let isBound = withUnsafeMutablePointer(to: &address) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        bind(descriptor, $0, size) == 0 && getsockname(descriptor, $0, &size) == 0
      }
    }
    try #require(isBound)
    let url = "http://127.0.0.1:\(address.sin_port.bigEndian)"
    let outcome = try await beaconAlone(["query", "--url", url, "--key", "a secret"])
    #expect(outcome.status == 1 && outcome.errors.hasPrefix("beacon: cannot reach \(url)"))
    #expect(outcome.errors.count { $0 == "\n" } == 1 && !outcome.errors.contains("secret"))
    #expect(outcome.errors.hasSuffix("with --url or BEACON_URL\n"))

    let own = try await TestServer(home: TemporaryDirectory())
    let misdirected = try await own.beacon("query", "--url", url)
    #expect(misdirected.errors.contains("one of yours is on port \(own.port)"))
    try await own.stop()
  }

  @Test(arguments: ["map", "places", "v1"])
  func anAddressWithAStrayPathIsNamed(path: String) async throws {
    let server = try await TestServer.start()
    let outcome = try await server.beacon("query", "--url", "\(server.url)/\(path)")
    #expect(outcome.status == 1 && outcome.errors.contains("try it without /\(path)"))
  }

  @Test func aSavedKeyGoesOnlyToItsOwnServer() async throws {
    let home = try TemporaryDirectory()
    let own = try await TestServer(home: home)
    let other = try await TestServer.start()
    let environment = ["HOME": home.url.path]
    func keys(_ arguments: String...) async throws -> RunningProgram.Outcome {
      try await beaconAlone(["keys"] + arguments, environment: environment)
    }
    #expect(try await keys("--url", own.url.absoluteString).status == 0)
    // A key that was sent would be called wrong, not missing.
    #expect(try await keys("--url", other.url.absoluteString).errors.contains("needs a key"))

    let saving = ["profiles", "save", "other", "--url", other.url.absoluteString, "--key", "-"]
    #expect(
      try await beaconAlone(saving, environment: environment, input: other.adminKey).status == 0)
    #expect(try await keys("--profile", "other").status == 0)
    #expect(try await keys("--profile", "other", "--url", own.url.absoluteString).status == 0)
    let list = try await beaconAlone(["profiles", "-f", "json"], environment: environment).output
    #expect(list.contains("other") && !list.contains(other.adminKey))
    #expect(
      try await beaconAlone(["profiles", "remove", "other"], environment: environment).status == 0)
    #expect(try await keys("--profile", "other").status == 2)
    try await own.stop()
  }

  @Test func aKeyHasItsRoleUntilItIsRevoked() async throws {
    let server = try await TestServer.start(["--private"])
    let issued = try await server.succeeding(
      "keys", "create", "Kiosk", "--role", "read", "-f", "json")
    let key = try #require(issued.asJSON["key"]?.string)
    #expect(try await server.beacon("query", "--key", key).status == 0)
    let weak = try await server.beacon("register", fleetID(1), "--key", key)
    #expect(weak.status == 1 && weak.errors.contains("admin"))
    try await server.succeeding("keys", "revoke", "\(issued.asJSON["id"] ?? .null)")
    #expect(try await server.beacon("query", "--key", key).errors.contains("does not accept"))
  }
}
