public import Foundation

#if canImport(FoundationNetworking)
  public import FoundationNetworking
#endif

/// The transport that uses `URLSession`, and so the system's TLS and trusted certificates.
public struct URLSessionTransport: Transport {
  /// Keeps nothing between requests but its connections, so every client can share it.
  private static let statelessSession: URLSession = {
    let configuration = URLSessionConfiguration.ephemeral
    configuration.urlCache = nil
    configuration.urlCredentialStorage = nil
    configuration.httpCookieStorage = nil
    configuration.httpShouldSetCookies = false
    configuration.httpMaximumConnectionsPerHost = 64
    return URLSession(configuration: configuration, delegate: SessionDelegate(), delegateQueue: nil)
  }()

  private let session: URLSession
  private let maxResponseBytes: Int

  /// Makes a transport that refuses a body larger than `maxResponseBytes` once decompressed.
  ///
  /// Without a `configuration` it keeps no cookies and no cache. With one it makes a session that
  /// lasts as long as the process, so make such a transport once.
  public init(configuration: URLSessionConfiguration? = nil, maxResponseBytes: Int = 256 << 20) {
    session =
      configuration.map {
        URLSession(configuration: $0, delegate: SessionDelegate(), delegateQueue: nil)
      } ?? Self.statelessSession
    self.maxResponseBytes = maxResponseBytes
  }

  /// Sends one request.
  public func send(_ request: HTTPRequest, to url: URL) async throws -> HTTPResponse {
    try Task.checkCancellation()
    var message = URLRequest(url: url)
    message.httpMethod = request.method.rawValue
    // Out of the way of the client's deadline: on Linux this one is rounded down to whole seconds.
    message.timeoutInterval = 7 * 86400
    for field in request.headers.fields {
      message.addValue(field.value, forHTTPHeaderField: field.name)
    }
    if request.bodyFile == nil { message.httpBody = request.body }
    let task: URLSessionTask =
      request.bodyFile.map { session.uploadTask(with: message, fromFile: $0) }
      ?? session.dataTask(with: message)
    let (outcomes, outcome) = AsyncThrowingStream.makeStream(of: HTTPResponse.self)
    outcome.onTermination = { if case .cancelled = $0 { task.cancel() } }
    (session.delegate as? SessionDelegate)?.start(
      task, .init(request: request, url: url, limit: maxResponseBytes, outcome: outcome))
    for try await response in outcomes { return response }
    throw CancellationError()
  }
}
