import Foundation
import RestClient
import Testing

/// A list that any thread can add to. Sendable because a lock guards it.
final class Recorder<Value>: @unchecked Sendable {
  private let lock = NSLock()
  private var values: [Value] = []

  var all: [Value] { lock.withLock { values } }

  /// Returns how many values came before.
  @discardableResult
  func add(_ value: Value) -> Int {
    lock.withLock {
      values.append(value)
      return values.count - 1
    }
  }
}

/// A transport that answers from a closure, for tests that need no socket.
struct ScriptedTransport: Transport {
  let answer: @Sendable (HTTPRequest, URL) async throws -> HTTPResponse

  func send(_ request: HTTPRequest, to url: URL) async throws -> HTTPResponse {
    try await answer(request, url)
  }
}

extension Client {
  static func scripted(
    _ middleware: [any Middleware] = [], base: String = "https://api.test",
    answer: @escaping @Sendable (HTTPRequest, URL) async throws -> HTTPResponse
  ) -> Client {
    Client(URL(string: base)!, middleware: middleware, transport: ScriptedTransport(answer: answer))
  }
}

extension HTTPResponse {
  init(_ status: Int, _ body: String = "", _ headers: HTTPHeaders = [:]) {
    self.init(status: status, headers: headers, body: Data(body.utf8))
  }
}

func failure(_ body: () async throws -> Any) async -> ClientError? {
  await #expect(throws: ClientError.self) { _ = try await body() }
}
