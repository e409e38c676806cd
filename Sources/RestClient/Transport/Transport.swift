public import Foundation

/// Carries one request to a server and brings back its answer.
public protocol Transport: Sendable {
  /// Sends `request` to `url`, which already includes its path and query.
  ///
  /// Return the answer whatever its status, follow no redirect, and stop if the task is cancelled.
  /// The client sees to deadlines and redirects.
  func send(_ request: HTTPRequest, to url: URL) async throws -> HTTPResponse
}

extension Transport {
  /// Sends a request and follows its redirects, all within a deadline. With a receiver, each piece
  /// that arrives puts the deadline off.
  func attempt(
    _ request: HTTPRequest, to url: URL, within usualTimeout: Duration,
    into receiver: (any BodyReceiver)? = nil
  ) async throws -> HTTPResponse {
    let timeout = request.timeout ?? usualTimeout
    let watch = receiver.map(WatchedReceiver.init)
    do {
      return try await withThrowingTaskGroup(of: HTTPResponse?.self) { group in
        group.addTask {
          var request = request
          request.receiver = watch
          let response = try await followRedirects(of: request, from: url)
          return try watch?.completing(response) ?? response
        }
        group.addTask {
          let start = ContinuousClock.now
          while case let silence = .now - (watch?.lastHeard ?? start), silence < timeout {
            // In steps, since a cancelled sleep keeps its memory until its time has come.
            try await Task.sleep(for: min(timeout - silence, .seconds(10)))
          }
          return nil
        }
        defer { group.cancelAll() }
        if let response = try await group.next() ?? nil { return response }
        let what = watch?.lastHeard == nil ? "no answer" : "no more of the answer"
        throw ClientError(.timedOut, "\(what) within \(timeout.text)", request: request, url: url)
      }
    } catch let error where !(error is ClientError) {
      try Task.checkCancellation()
      var cause = (error as? URLError)?.localizedDescription ?? "\(error)"
      #if os(Linux)
        if cause.contains("SSL certificate problem") {
          cause += " (to trust a private authority, add it to the system's certificate store)"
        }
      #endif
      throw ClientError(
        .unreachable, "cannot reach the server: \(cause)", request: request, url: url,
        underlying: error)
    }
  }

  private func followRedirects(of first: HTTPRequest, from start: URL) async throws -> HTTPResponse
  {
    var (request, url) = (first, start)
    for _ in 0...10 {
      let response = try await send(request, to: url)
      guard let next = request.redirected(by: response, from: url) else { return response }
      (request, url) = next
    }
    throw ClientError(.invalidResponse, "more than 10 redirects", request: first, url: start)
  }
}

/// Notes when a receiver was last at work. Sendable because `lock` guards the variables.
private final class WatchedReceiver: BodyReceiver, @unchecked Sendable {
  private let receiver: any BodyReceiver
  private let lock = NSLock()
  private var heard: ContinuousClock.Instant?
  private var isAtWork = false

  init(_ receiver: any BodyReceiver) {
    self.receiver = receiver
  }

  var lastHeard: ContinuousClock.Instant? { lock.withLock { isAtWork ? .now : heard } }

  func begin(_ head: HTTPResponse) throws {
    try working { try receiver.begin(head) }
  }

  func receive(_ piece: Data) throws -> Int {
    try working { try receiver.receive(piece) }
  }

  /// A slow disk is not the server's silence.
  private func working<Value>(_ step: () throws -> Value) rethrows -> Value {
    lock.withLock { isAtWork = true }
    defer { lock.withLock { (isAtWork, heard) = (false, .now) } }
    return try step()
  }

  /// An app's own transport knows nothing of receivers, and returns the whole body.
  func completing(_ response: HTTPResponse) throws -> HTTPResponse {
    guard response.isSuccess, lastHeard == nil else { return response }
    let head = HTTPResponse(status: response.status, headers: response.headers)
    try begin(head)
    _ = try receive(response.body)
    return head
  }
}

extension HTTPRequest {
  /// The request that a redirect asks for. Nil if there is none, or it is not safe to follow.
  fileprivate func redirected(by response: HTTPResponse, from url: URL) -> (HTTPRequest, URL)? {
    guard [301, 302, 303, 307, 308].contains(response.status),
      let location = response.headers["Location"],
      let target = URL(string: location, relativeTo: url)?.absoluteURL,
      let origin = target.origin, url.scheme == "http" || origin.hasPrefix("https")
    else { return nil }
    var next = self
    if method != .head, response.status == 303 || (response.status == 302 && method == .post) {
      (next.method, next.body, next.bodyFile) = (.get, nil, nil)
      next.headers["Content-Type"] = nil
      next.headers["Content-Encoding"] = nil
      next.headers["Content-Length"] = nil
    }
    guard origin != url.origin else { return (next, target) }
    // Any header may hold a credential, and so may a body.
    guard next.method == .get || next.method == .head else { return nil }
    next.headers = [:]
    for name in ["Accept", "Accept-Language", "Range", "User-Agent"] {
      next.headers[name] = headers[name]
    }
    return (next, target)
  }
}

extension Duration {
  /// Such as `250 ms` or `30 s`.
  var text: String {
    let milliseconds = Int64(exactly: (self / .milliseconds(1)).rounded()) ?? .max
    return milliseconds.isMultiple(of: 1000) ? "\(milliseconds / 1000) s" : "\(milliseconds) ms"
  }
}
