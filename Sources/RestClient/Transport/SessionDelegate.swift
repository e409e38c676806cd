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
    /// The request's receiver, once a successful answer has begun.
    var receiver: (any BodyReceiver)?
  }

  private let lock = NSLock()
  private var exchanges: [Int: Exchange] = [:]

  func start(_ task: URLSessionTask, _ exchange: Exchange) {
    lock.withLock { exchanges[task.taskIdentifier] = exchange }
    task.resume()
  }

  func urlSession(
    _ session: URLSession, dataTask task: URLSessionDataTask, didReceive response: URLResponse,
    completionHandler: @escaping @Sendable (URLSession.ResponseDisposition) -> Void
  ) {
    defer { completionHandler(.allow) }
    guard let exchange = lock.withLock({ exchanges[task.taskIdentifier] }),
      let receiver = exchange.request.receiver, exchange.receiver == nil,
      let head = HTTPResponse(response), head.isSuccess
    else { return }
    lock.withLock { exchanges[task.taskIdentifier]?.receiver = receiver }
    do { try receiver.begin(head) } catch { stop(task, with: error) }
  }

  func urlSession(_ session: URLSession, dataTask task: URLSessionDataTask, didReceive data: Data) {
    let id = task.taskIdentifier
    let exchange = lock.withLock {
      if exchanges[id]?.receiver == nil { exchanges[id]?.body.append(data) }
      return exchanges[id]
    }
    guard let exchange else { return }
    do {
      guard try exchange.receiver?.receive(data) ?? exchange.body.count > exchange.limit else {
        return
      }
      let what = exchange.receiver == nil ? "the response" : "the unread part of the stream"
      throw ClientError(
        .invalidResponse, "\(what) is larger than \(exchange.limit) bytes",
        request: exchange.request, url: exchange.url)
    } catch {
      stop(task, with: error)
    }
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
      // This cancels the task, and so must not hold up the delegate's queue.
      DispatchQueue.global().async { completionHandler(.cancelAuthenticationChallenge, nil) }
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
    guard var response = HTTPResponse(response) else {
      return exchange.outcome.finish(throwing: RequestError("the connection was lost"))
    }
    response.body = exchange.body
    exchange.outcome.yield(response)
    exchange.outcome.finish()
  }

  private func stop(_ task: URLSessionTask, with error: any Error) {
    remove(task)?.outcome.finish(throwing: error)
    task.cancelSoon()
  }

  private func remove(_ task: URLSessionTask) -> Exchange? {
    lock.withLock { exchanges.removeValue(forKey: task.taskIdentifier) }
  }
}

extension HTTPResponse {
  fileprivate init?(_ response: URLResponse?) {
    guard let response = response as? HTTPURLResponse else { return nil }
    self.init(status: response.statusCode)
    for (name, value) in response.allHeaderFields.map({ ("\($0.base)", "\($1)") }).sorted(by: <) {
      headers.append(name, value)
    }
  }
}

extension URLSessionTask {
  /// On Linux `cancel()` waits for the session's own queue. Called from that queue, or under a lock
  /// that the queue needs, it would stop every request of the session for good.
  func cancelSoon() { DispatchQueue.global().async { self.cancel() } }
}
