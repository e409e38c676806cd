import Foundation
import LocalFiles
import TestSupport
import Testing

struct RunningServerTests {
  let folder: TemporaryDirectory
  var records: URL { folder["state/servers"] }

  init() throws {
    folder = try TemporaryDirectory()
    try "secret\n".write(to: folder["key"], atomically: false, encoding: .utf8)
  }

  func announce(_ host: String, port: Int = 5984) throws -> RunningServer.Announcement {
    try RunningServer.announce(
      host: host, port: port, isTLS: false, keyFile: folder["key"], in: records)
  }

  func key(_ url: String) -> String? {
    URL(string: url).flatMap { RunningServer.savedKey(for: $0, in: records) }
  }

  @Test(arguments: [
    ("127.0.0.1", "http://127.0.0.1:5984/path", true),
    ("127.0.0.1", "http://127.0.0.1:5985", false),
    ("127.0.0.1", "http://127.0.0.1", false),
    ("127.0.0.1", "https://127.0.0.1:5984", false),
    ("127.0.0.1", "http://127.0.0.2:5984", false),
    ("127.0.0.1", "http://[::1]:5984", false),
    ("127.0.0.1", "http://127.0.0.1.example.org:5984", false),
    ("127.0.0.1", "http://127.0.0.1:5984@example.org:5984", false),
    ("0.0.0.0", "http://127.0.0.1:5984", true),
    ("0.0.0.0", "http://192.0.2.1:5984", false),
    ("0.0.0.0", "http://[::1]:5984", false),
    ("::", "http://[::1]:5984", true),
    ("192.0.2.1", "http://192.0.2.1:5984", true),
    ("example.org", "http://example.org:5984", false),
  ])
  func keyGoesOnlyToItsServer(bound: String, url: String, isGiven: Bool) throws {
    let announcement = try announce(bound)
    #expect(key(url) == (isGiven ? "secret" : nil))
    announcement.withdraw()
    #expect(key(url) == nil)
  }

  @Test func localhostCountsUnlessAnotherProgramHasItsOtherAddress() throws {
    let listener = socket(AF_INET, Int32(SOCK_STREAM.rawValue), 0)
    defer { close(listener) }
    var address = sockaddr_in()
    address.sin_family = sa_family_t(AF_INET)
    address.sin_addr.s_addr = inet_addr("127.0.0.1")
    var size = socklen_t(MemoryLayout<sockaddr_in>.size)
    let isListening = withUnsafeMutablePointer(to: &address) {
      $0.withMemoryRebound(to: sockaddr.self, capacity: 1) {
        bind(listener, $0, size) == 0 && listen(listener, 1) == 0
          && getsockname(listener, $0, &size) == 0
      }
    }
    try #require(isListening)
    let port = Int(address.sin_port.bigEndian)
    for (bound, expected) in [("127.0.0.1", "secret"), ("localhost", "secret"), ("::1", nil)] {
      let announcement = try announce(bound, port: port)
      #expect(key("http://localhost:\(port)") == expected)
      announcement.withdraw()
    }
  }

  @Test func recordOfAKilledServerGivesNothingAndIsCleared() throws {
    let files = FileManager.default
    let first = try announce("127.0.0.1")
    let name = try #require(files.contentsOfDirectory(atPath: records.path).first)
    try files.copyItem(at: records.appending(path: name), to: records.appending(path: "dead.json"))
    first.withdraw()
    #expect(key("http://127.0.0.1:5984") == nil)

    let second = try announce("127.0.0.1", port: 1)
    #expect(try files.contentsOfDirectory(atPath: records.path).count == 1)
    #expect(try files.attributesOfItem(atPath: records.path)[.posixPermissions] as? Int == 0o700)
    second.withdraw()
  }

  @Test func recordsLiveInTheStateDirectory() {
    let home = RunningServer.directory(environment: ["HOME": "/h", "XDG_STATE_HOME": ""])
    #expect(home.path == "/h/.local/state/beacon/servers")
    #expect(
      RunningServer.directory(environment: ["XDG_STATE_HOME": "/s"]).path == "/s/beacon/servers")
  }
}
