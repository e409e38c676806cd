public import Foundation

/// Typed calls to one registry.
///
/// A refusal is thrown as `APIError`, and a failure to get an answer as `ClientError`. A call that
/// is safe to repeat is tried three times.
public struct BeaconClient: Sendable {
  /// What sends the requests. Change its timeout, transport or middleware here.
  public var http: Client

  /// Makes a client. Reading needs no key unless the server is private.
  ///
  /// Every attempt at a request passes through `middleware`, first to last.
  public init(_ url: URL, key: String? = nil, middleware: [any Middleware] = []) {
    http = Client(url, middleware: [.retry()] + middleware + [.bearer { key }])
  }

  package func send<Input, Reply: Decodable>(
    _ endpoint: Endpoint<Input, Void, Reply>, _ input: Input
  ) async throws -> Reply {
    try await fetch(endpoint.request(input))
  }

  /// Pass `isSafeToRepeat` when the server takes the same body twice as once.
  package func send<Body: Encodable, Reply: Decodable>(
    _ endpoint: Endpoint<NoInput, Body, Reply>, body: Body, isSafeToRepeat: Bool = false
  ) async throws -> Reply {
    var request = try endpoint.request(NoInput(), body: body)
    request.isSafeToRepeat = isSafeToRepeat
    return try await fetch(request)
  }

  package func fetch<Reply: Decodable>(_ request: HTTPRequest) async throws -> Reply {
    try await translatingRefusals { try await http.fetch(request) }
  }

  func translatingRefusals<Reply>(_ call: () async throws -> Reply) async throws -> Reply {
    do {
      return try await call()
    } catch let error as ClientError where error.kind == .status {
      guard let response = error.response else { throw error }
      throw APIError(response, fallback: error.description)
    }
  }
}

extension Endpoint where Body: Encodable {
  func request(_ input: Input, body: Body) throws -> HTTPRequest {
    var request = request(input)
    request.headers["Content-Type"] = MediaType.json.description
    request.body = try Mapper().encode(body)
    return request
  }
}

extension APIError {
  /// Reads either of the registry's error forms. A proxy in front of it may use neither.
  fileprivate init(_ response: HTTPResponse, fallback: String) {
    if let body = try? Mapper().decode(Body.self, from: response.body) {
      self.init(status: response.status, name: body.error, reason: body.reason)
    } else if let body = try? Mapper().decode(IchnaeaError.self, from: response.body) {
      let name = body.error.errors.first?.reason ?? "unknown"
      self.init(status: response.status, name: name, reason: body.error.message)
    } else {
      self.init(status: response.status, name: "unknown", reason: fallback)
    }
  }
}
