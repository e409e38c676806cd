public import Foundation

#if canImport(FoundationNetworking)
  public import FoundationNetworking
#endif

/// The transport that uses `URLSession`, and so the system's TLS and trusted certificates.
public struct URLSessionTransport: Transport {
  /// They keep nothing between requests but their connections, so every client can share them.
  private static let statelessSessions: Sessions = {
    let configuration = URLSessionConfiguration.ephemeral
    configuration.urlCache = nil
    configuration.urlCredentialStorage = nil
    configuration.httpCookieStorage = nil
    configuration.httpShouldSetCookies = false
    configuration.httpMaximumConnectionsPerHost = 64
    return Sessions(configuration)
  }()

  private let sessions: Sessions
  private let maxResponseBytes: Int

  /// Makes a transport that refuses a body larger than `maxResponseBytes` once decompressed.
  ///
  /// Without a `configuration` it keeps no cookies and no cache. With one it makes a session that
  /// lasts as long as the process, so make such a transport once. Set headers on the client: the
  /// configuration's would follow a redirect to any host, so every request is refused if it has any.
  public init(configuration: URLSessionConfiguration? = nil, maxResponseBytes: Int = 256 << 20) {
    sessions = configuration.map(Sessions.init) ?? Self.statelessSessions
    self.maxResponseBytes = maxResponseBytes
  }

  /// Sends one request.
  public func send(_ request: HTTPRequest, to url: URL) async throws -> HTTPResponse {
    try Task.checkCancellation()
    guard !sessions.addHeaders else {
      throw ClientError(
        .invalidRequest, "move the session's httpAdditionalHeaders to Client.headers",
        request: request, url: url)
    }
    var message = URLRequest(url: url)
    message.httpMethod = request.method.rawValue
    // Out of the way of the client's deadline: on Linux this one is rounded down to whole seconds.
    message.timeoutInterval = 7 * 86400
    for field in request.headers.fields {
      message.addValue(field.value, forHTTPHeaderField: field.name)
    }
    if request.bodyFile == nil { message.httpBody = request.body }
    let session = sessions.choose(for: request, adjusting: &message)
    let task: URLSessionTask =
      request.bodyFile.map { session.uploadTask(with: message, fromFile: $0) }
      ?? session.dataTask(with: message)
    let (outcomes, outcome) = AsyncThrowingStream.makeStream(of: HTTPResponse.self)
    outcome.onTermination = { if case .cancelled = $0 { task.cancelSoon() } }
    (session.delegate as? SessionDelegate)?.start(
      task, .init(request: request, url: url, limit: maxResponseBytes, outcome: outcome))
    for try await response in outcomes { return response }
    throw CancellationError()
  }
}

private struct Sessions {
  let addHeaders: Bool
  private let pooled: URLSession
  #if canImport(FoundationNetworking)
    private let unpooled: URLSession
  #endif

  init(_ configuration: URLSessionConfiguration) {
    func session(on queue: OperationQueue?) -> URLSession {
      URLSession(configuration: configuration, delegate: SessionDelegate(), delegateQueue: queue)
    }
    addHeaders = configuration.httpAdditionalHeaders?.isEmpty == false
    #if canImport(FoundationNetworking)
      pooled = session(on: BoundedOperationQueue())
      unpooled = session(on: BoundedOperationQueue())
    #else
      pooled = session(on: nil)
    #endif
  }

  func choose(for request: HTTPRequest, adjusting message: inout URLRequest) -> URLSession {
    #if canImport(FoundationNetworking)
      // When a reused connection dies, libcurl sends the request again without asking.
      if !request.isSafeToRepeat {
        message.setValue("close", forHTTPHeaderField: "Connection")
        return unpooled
      }
    #endif
    return pooled
  }
}
