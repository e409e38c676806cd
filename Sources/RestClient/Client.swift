public import Foundation

/// Sends requests to one API and maps its answers.
///
/// A client is a value: changing a copy leaves the original and its running requests alone.
/// Its methods throw `ClientError`, `CancellationError`, or what your own middleware throws.
public struct Client: Sendable {
  /// The URL that every path is below. It may have a path of its own.
  public var baseURL: URL
  /// What each request passes through on its way out, first to last.
  public var middleware: [any Middleware]
  /// What carries the requests.
  public var transport: any Transport
  /// The header fields of every request that does not set them itself.
  public var headers: HTTPHeaders = ["Accept": "application/json, */*;q=0.5"]
  /// How long one attempt may take, from connecting to the last byte of the answer. For a download
  /// or a stream, how long the server may be silent.
  public var timeout = Duration.seconds(60)
  /// The model of the API's error bodies. One that fits becomes the `underlying` of a status error.
  public var errorBody: (any (Decodable & Error).Type)?
  package var coding = BodyCoding()

  /// What turns JSON into models and back.
  public var mapper: Mapper {
    get { coding.mapper }
    set { coding.mapper = newValue }
  }

  /// The body formats that the client knows: at first JSON, forms, and plain text read as JSON.
  public var codecs: [MediaType: any Codec] {
    get { coding.codecs }
    set { coding.codecs = newValue }
  }

  /// The format of request bodies, unless a route names its own. JSON at first.
  public var bodyType: MediaType {
    get { coding.bodyType }
    set { coding.bodyType = newValue }
  }

  /// Makes a client.
  public init(
    _ baseURL: URL, middleware: [any Middleware] = [],
    transport: any Transport = URLSessionTransport()
  ) {
    self.baseURL = baseURL
    self.middleware = middleware
    self.transport = transport
  }

  /// Sends a request and returns the answer, whatever its status.
  public func send(_ request: HTTPRequest) async throws -> HTTPResponse {
    try await send(request) { try await transport.attempt($0, to: $1, within: timeout) }
  }

  /// Sends a request and returns the answer. Throws unless its status is one of `statuses`, or
  /// without them from 200 to 299.
  @discardableResult
  public func perform(_ request: HTTPRequest, statuses: Set<Int>? = nil) async throws
    -> HTTPResponse
  {
    try accepting(await send(request), to: request, statuses: statuses)
  }

  /// Sends a request and maps the answer, or the part of it at a key path.
  public func fetch<T: Decodable>(
    _ request: HTTPRequest, as type: T.Type = T.self, at keyPath: String? = nil
  ) async throws -> T {
    try await fetch(request) { try coding.decode(type, from: $0, at: keyPath) }
  }

  /// Gets a path and maps the answer, or the part of it at a key path.
  public func get<T: Decodable>(_ path: String, query: Query = [:], at keyPath: String? = nil)
    async throws -> T
  {
    try await fetch(HTTPRequest(.get, path, query: query), at: keyPath)
  }

  func accepting(_ response: HTTPResponse, to request: HTTPRequest, statuses: Set<Int>? = nil)
    throws -> HTTPResponse
  {
    if statuses?.contains(response.status) ?? response.isSuccess { return response }
    let body = errorBody.flatMap { decodeError($0, from: response) }
    let target = response.headers["Location"].flatMap { URL(string: $0) }
    let detail =
      body.map { ": \($0)" } ?? target.map { ", a redirect to \($0.withoutSecrets)" } ?? ""
    throw failure(
      .status, "the server answered \(response.status)\(detail)", request, response, body)
  }

  func fetch<T>(
    _ request: HTTPRequest, statuses: Set<Int>? = nil, read: (HTTPResponse) throws -> T
  ) async throws -> T {
    let response = try await perform(request, statuses: statuses)
    do {
      return try read(response)
    } catch {
      throw failure(.mapping, "cannot read the answer: \(error)", request, response, error)
    }
  }

  /// Runs a step in making a request, and restates what it throws.
  func preparing<T>(_ request: HTTPRequest? = nil, _ step: () throws -> T) throws -> T {
    do {
      return try step()
    } catch let error where !(error is CancellationError) {
      throw failure(.invalidRequest, "\(error)", request, nil, error)
    }
  }

  func failure(
    _ kind: ClientError.Kind, _ reason: String, _ request: HTTPRequest?,
    _ response: HTTPResponse? = nil, _ underlying: (any Error)? = nil
  ) -> ClientError {
    ClientError(
      kind, reason, request: request, url: (try? request?.url(below: baseURL)) ?? baseURL,
      response: response, underlying: underlying)
  }

  private func decodeError<Body: Decodable & Error>(_ type: Body.Type, from response: HTTPResponse)
    -> (any Error)?
  {
    try? coding.decode(type, from: response, at: nil)
  }

  /// What happens to a request that has passed the middleware.
  typealias Delivery = @Sendable (HTTPRequest, URL) async throws -> HTTPResponse

  func send(_ request: HTTPRequest, by deliver: @escaping Delivery) async throws -> HTTPResponse {
    var request = request
    for field in headers.fields where request.headers[field.name] == nil {
      request.headers.append(field.name, field.value)
    }
    return try await send(request, through: middleware[...], by: deliver)
  }

  private func send(
    _ request: HTTPRequest, through chain: ArraySlice<any Middleware>,
    by deliver: @escaping Delivery
  ) async throws -> HTTPResponse {
    if let first = chain.first {
      return try await first.send(request, baseURL: baseURL) {
        try await send($0, through: chain.dropFirst(), by: deliver)
      }
    }
    let url = try preparing(request) {
      try request.validate()
      return try request.url(below: baseURL)
    }
    return try await deliver(request, url)
  }
}
