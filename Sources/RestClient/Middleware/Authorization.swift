public import Foundation

/// Middleware that sends a credential with each request that has none of its own.
///
/// It is sent without waiting for a challenge, and never follows a redirect to another origin.
public struct Authorization: Middleware {
  fileprivate let value: @Sendable () async throws -> String?

  /// Adds the `Authorization` header.
  public func send(_ request: HTTPRequest, baseURL: URL, next: Next) async throws -> HTTPResponse {
    var request = request
    if request.headers["Authorization"] == nil {
      request.headers["Authorization"] = try await value()
    }
    return try await next(request)
  }
}

extension Middleware where Self == Authorization {
  /// Sends a bearer token.
  public static func bearer(_ token: String) -> Self { bearer { token } }

  /// Asks for the bearer token before each request, so that it can change. Nil sends none.
  public static func bearer(_ token: @escaping @Sendable () async throws -> String?) -> Self {
    Self { try await token().map { "Bearer \($0)" } }
  }

  /// Sends a user name and password by HTTP's Basic scheme.
  public static func basic(user: String, password: String) -> Self {
    Self {
      guard !user.utf8.contains(UInt8(ascii: ":")) else {
        throw ClientError(.invalidRequest, "a Basic user name cannot contain a colon")
      }
      return "Basic \(Data("\(user):\(password)".utf8).base64EncodedString())"
    }
  }
}
