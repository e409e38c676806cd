public import Foundation

/// Middleware that sends a request again after a failure that may pass, if it `isSafeToRepeat`.
///
/// Those failures are a lost connection, a timeout, the statuses 408, 429, 502, 503 and 504, and
/// any other refusal that has a `Retry-After`.
public struct Retry: Middleware {
  let attempts: Int
  let firstDelay: Duration
  let maxDelay: Duration
  var sleep: @Sendable (Duration) async throws -> Void = { try await Task.sleep(for: $0) }

  /// Sends the request until it is answered or the attempts are used up.
  public func send(_ request: HTTPRequest, baseURL: URL, next: Next) async throws -> HTTPResponse {
    var backoff = firstDelay
    for _ in 1..<(request.isSafeToRepeat ? max(1, attempts) : 1) {
      backoff = min(backoff, maxDelay)
      // The jitter keeps clients that failed together from returning together.
      var delay = backoff * Double.random(in: 0.5...1)
      do {
        let response = try await next(request)
        delay = max(delay, response.retryAfter ?? .zero)
        let mayPass =
          [408, 429, 502, 503, 504].contains(response.status)
          || (response.status >= 400 && response.retryAfter != nil)
        guard mayPass, delay <= maxDelay else { return response }
      } catch let error as ClientError where error.kind == .unreachable || error.kind == .timedOut {
        try Task.checkCancellation()
      }
      try await sleep(delay)
      backoff *= 2
    }
    return try await next(request)
  }
}

extension Middleware where Self == Retry {
  /// Makes up to `attempts` attempts, doubling the wait between them from `firstDelay`.
  ///
  /// It waits at least as long as `Retry-After` asks, and gives up if that is over `maxDelay`.
  public static func retry(
    attempts: Int = 3, firstDelay: Duration = .milliseconds(500), maxDelay: Duration = .seconds(30)
  ) -> Self {
    Self(attempts: attempts, firstDelay: firstDelay, maxDelay: maxDelay)
  }
}

extension HTTPResponse {
  /// How long `Retry-After` asks the client to wait. A date is measured by the server's clock.
  public var retryAfter: Duration? {
    guard let text = headers["Retry-After"] else { return nil }
    if let seconds = Int64(text) { return .seconds(max(0, seconds)) }
    let now = headers["Date"].flatMap(Self.date) ?? Date()
    return Self.date(text).map { .seconds(max(0, $0.timeIntervalSince(now))) }
  }

  /// Reads `Sun, 06 Nov 1994 08:49:37 GMT`.
  private static func date(_ text: String) -> Date? {
    let months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(separator: " ")
    let words = text.split(separator: " ")
    guard words.count == 6, let month = months.firstIndex(of: words[2]) else { return nil }
    return ISO8601.date(
      from: "\(words[3])-\(month < 9 ? "0" : "")\(month + 1)-\(words[1])T\(words[4])")
  }
}
