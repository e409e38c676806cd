public import Foundation

/// A step that each of a client's requests passes through.
public protocol Middleware: Sendable {
  /// The rest of the way to the server.
  typealias Next = @Sendable (HTTPRequest) async throws -> HTTPResponse

  /// Answers a request, usually by calling `next`.
  func send(_ request: HTTPRequest, baseURL: URL, next: @escaping Next) async throws -> HTTPResponse
}
