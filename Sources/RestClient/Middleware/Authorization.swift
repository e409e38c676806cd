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
      request.headers["Authorization"] = try await RequestQueue.lendingTurns(during: value)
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

/// Middleware that sends a bearer token, and on a 401 has it refreshed and sends the request again.
///
/// Requests that were sent with the same token share one refresh, and its error if it fails.
public actor RefreshingAuthorization: Middleware {
  /// The middleware whose refresh the current task is part of.
  @TaskLocal private static var refreshers: Set<ObjectIdentifier> = []

  private let token: @Sendable () async throws -> String?
  private let refresh: @Sendable () async throws -> Void
  private var latestRefresh: Task<Void, any Error>?
  private var isRefreshing = false

  fileprivate init(
    token: @escaping @Sendable () async throws -> String?,
    refresh: @escaping @Sendable () async throws -> Void
  ) {
    self.token = token
    self.refresh = refresh
  }

  /// Sends the request, at most twice.
  public func send(_ request: HTTPRequest, baseURL: URL, next: Next) async throws -> HTTPResponse {
    guard request.headers["Authorization"] == nil else { return try await next(request) }
    // The refresh's own requests must neither wait for it nor start another.
    guard !(isRefreshing && Self.refreshers.contains(ObjectIdentifier(self))) else {
      return try await next(request.bearing(token()))
    }
    let (sent, refreshBefore) = try await RequestQueue.lendingTurns {
      try await self.settledToken()
    }
    let response = try await next(request.bearing(sent))
    guard response.status == 401 else { return response }
    let renewed = try await RequestQueue.lendingTurns {
      try await self.token(replacing: sent, readAfter: refreshBefore)
    }
    return try await next(request.bearing(renewed))
  }

  /// The token once no refresh is running, and the last refresh before it.
  private func settledToken() async throws -> (String?, Task<Void, any Error>?) {
    while isRefreshing { try await latestRefresh?.wait() }
    let refreshBefore = latestRefresh
    return (try await token(), refreshBefore)
  }

  private func token(replacing refused: String?, readAfter refreshBefore: Task<Void, any Error>?)
    async throws -> String?
  {
    let current = try await token()
    if latestRefresh == refreshBefore {
      // The app may have changed the token by itself.
      guard current == refused else { return current }
      isRefreshing = true
      // A task of its own, so that cancelling one request does not fail the others.
      latestRefresh = Task {
        defer { isRefreshing = false }
        try await Self.$refreshers.withValue(Self.refreshers.union([ObjectIdentifier(self)])) {
          try await refresh()
        }
      }
    }
    try await latestRefresh?.wait()
    return try await token()
  }
}

extension Middleware where Self == RefreshingAuthorization {
  /// Asks for the bearer token before each request. After a 401 it calls `refresh`, which must
  /// change what `token` gives and may use the same client. Make it once and share it.
  public static func bearer(
    _ token: @escaping @Sendable () async throws -> String?,
    refresh: @escaping @Sendable () async throws -> Void
  ) -> Self {
    Self(token: token, refresh: refresh)
  }
}

extension HTTPRequest {
  fileprivate func bearing(_ token: String?) -> HTTPRequest {
    var request = self
    request.headers["Authorization"] = token.map { "Bearer \($0)" }
    return request
  }
}

extension Task<Void, any Error> {
  /// Like `value`, except that cancelling the caller ends the wait.
  fileprivate func wait() async throws {
    let (ending, end) = AsyncThrowingStream.makeStream(of: Void.self)
    Task {
      do { end.yield(try await value) } catch { end.finish(throwing: error) }
    }
    for try await _ in ending { return }
    throw _Concurrency.CancellationError()
  }
}
