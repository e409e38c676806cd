public import Foundation

/// A request, addressed relative to a client's base URL.
public struct HTTPRequest: Sendable {
  /// The verb.
  public var method: HTTPMethod
  /// The path below the base URL, already escaped.
  public var path: String
  /// The query parameters.
  public var query: Query
  /// The header fields.
  public var headers: HTTPHeaders
  /// The body, if there is one.
  public var body: Data?

  /// Makes a request.
  public init(
    _ method: HTTPMethod, _ path: String, query: Query = [:], headers: HTTPHeaders = [:],
    body: Data? = nil
  ) {
    self.method = method
    self.path = path
    self.query = query
    self.headers = headers
    self.body = body
  }
}
