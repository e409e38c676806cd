import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

/// Collects the answers to a session's tasks, and keeps the session from acting on its own.
///
/// Sendable because `lock` guards `exchanges`.
final class SessionDelegate: NSObject, URLSessionDataDelegate, @unchecked Sendable {
  struct Exchange {
    let request: HTTPRequest
    let url: URL
    let limit: Int
    let outcome: AsyncThrowingStream<HTTPResponse, any Error>.Continuation
    var body = Data()
  }

  private let lock = NSLock()
  private var exchanges: [Int: Exchange] = [:]

  func start(_ task: URLSessionTask, _ exchange: Exchange) {
    lock.withLock { exchanges[task.taskIdentifier] = exchange }
    task.resume()
  }

  func urlSession(_ session: URLSession, dataTask task: URLSessionDataTask, didReceive data: Data) {
    let isTooLarge = lock.withLock {
      exchanges[task.taskIdentifier]?.body.append(data)
      return exchanges[task.taskIdentifier].map { $0.body.count > $0.limit } ?? false
    }
    guard isTooLarge, let exchange = remove(task) else { return }
    exchange.outcome.finish(
      throwing: ClientError(
        .invalidResponse, "the response is larger than \(exchange.limit) bytes",
        request: exchange.request, url: exchange.url))
    task.cancelSoon()
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didSendBodyData bytesSent: Int64,
    totalBytesSent sent: Int64, totalBytesExpectedToSend total: Int64
  ) {
    let progress = lock.withLock { exchanges[task.taskIdentifier]?.request.progress }
    if total > 0 { progress?(min(1, Double(sent) / Double(total))) }
  }

  func urlSession(
    _ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?
  ) {
    if let error {
      remove(task)?.outcome.finish(throwing: error)
    } else {
      finish(task, with: task.response)
    }
  }

  /// The session would pass `Authorization` on to any host, so the client follows redirects itself.
  func urlSession(
    _ session: URLSession, task: URLSessionTask,
    willPerformHTTPRedirection response: HTTPURLResponse, newRequest: URLRequest,
    completionHandler: @escaping @Sendable (URLRequest?) -> Void
  ) {
    #if canImport(FoundationNetworking)
      // Calling the handler traps if the task has been cancelled in the meantime.
      finish(task, with: response)
      task.cancelSoon()
    #else
      completionHandler(nil)
    #endif
  }

  #if canImport(FoundationNetworking)
    /// The whole 401 has arrived by now. Left to itself, the session would never complete the task.
    func urlSession(
      _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
      completionHandler:
        @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
      finish(task, with: task.response)
      completionHandler(.cancelAuthenticationChallenge, nil)
    }

    /// libcurl asks for the body again when a reused connection dies. The session cannot rewind it,
    /// and would send the headers alone and wait for ever.
    func urlSession(
      _ session: URLSession, task: URLSessionTask,
      needNewBodyStream completionHandler: @escaping @Sendable (InputStream?) -> Void
    ) {
      finish(task, with: nil)
      task.cancelSoon()
      completionHandler(nil)
    }
  #endif

  private func finish(_ task: URLSessionTask, with response: URLResponse?) {
    guard let exchange = remove(task) else { return }
    guard let response = response as? HTTPURLResponse else {
      return exchange.outcome.finish(throwing: RequestError("the connection was lost"))
    }
    var headers: HTTPHeaders = [:]
    for (name, value) in response.allHeaderFields.map({ ("\($0.base)", "\($1)") }).sorted(by: <) {
      headers.append(name, value)
    }
    exchange.outcome.yield(
      HTTPResponse(status: response.statusCode, headers: headers, body: exchange.body))
    exchange.outcome.finish()
  }

  private func remove(_ task: URLSessionTask) -> Exchange? {
    lock.withLock { exchanges.removeValue(forKey: task.taskIdentifier) }
  }
}

extension URLSessionTask {
  /// On Linux `cancel()` waits for the session's own queue. Called from that queue, or under a lock
  /// that the queue needs, it would stop every request of the session for good.
  func cancelSoon() { DispatchQueue.global().async { self.cancel() } }
}
