import TestServer

extension TestServer {
  /// One server for all the tests that keep to a `Fleet` or to ids of their own. It lives for as
  /// long as any of them holds it.
  static func shared() async throws -> TestServer {
    try await Sharing.instance.server()
  }
}

private actor Sharing {
  static let instance = Sharing()

  private weak var running: TestServer?
  private var starting: Task<TestServer, any Error>?

  func server() async throws -> TestServer {
    if let running { return running }
    if let starting { return try await starting.value }
    let start = Task { try await TestServer.start() }
    starting = start
    defer { starting = nil }
    let server = try await start.value
    running = server
    return server
  }
}
