import Foundation

extension Transport {
  /// Sends a request and follows its redirects, all within a deadline.
  func attempt(_ request: HTTPRequest, to url: URL, within timeout: Duration) async throws
    -> HTTPResponse
  {
    do {
      return try await withThrowingTaskGroup(of: HTTPResponse?.self) { group in
        group.addTask { try await followRedirects(of: request, from: url) }
        group.addTask {
          try await Task.sleep(for: min(timeout, .seconds(365 * 86400)))
          return nil
        }
        defer { group.cancelAll() }
        if let response = try await group.next() ?? nil { return response }
        throw ClientError(
          .timedOut, "no answer within \(timeout.text)", request: request, url: url)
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
