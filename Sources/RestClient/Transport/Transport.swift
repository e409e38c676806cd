public import Foundation

/// Carries one request to a server and brings back its answer.
public protocol Transport: Sendable {
  /// Sends `request` to `url`, which already includes its path and query.
  ///
  /// Return the answer whatever its status, follow no redirect, and stop if the task is cancelled.
  /// The client sees to deadlines and redirects.
  func send(_ request: HTTPRequest, to url: URL) async throws -> HTTPResponse
}
