package import RestRouting

/// A request whose headers have arrived. Its body is read only if the handler asks for it.
package struct Request: Sendable {
  package var method: HTTPMethod
  /// The path and query as they were sent, undecoded. Bytes that are not UTF-8 are percent-encoded.
  package var target: String
  package var headers: HTTPHeaders
  /// The client's IP address.
  package var remoteAddress: String
  /// When the headers were in.
  package let arrival = ContinuousClock.now
  private let source: Source

  enum Source {
    case memory([UInt8])
    case connection(Exchange)
  }

  init(
    method: HTTPMethod, target: String, headers: HTTPHeaders, remoteAddress: String, source: Source
  ) {
    self.method = method
    self.target = target
    self.headers = headers
    self.remoteAddress = remoteAddress
    self.source = source
  }

  /// Makes a request without a socket, to call a handler directly.
  package init(method: HTTPMethod, target: String, headers: HTTPHeaders = [:], body: [UInt8] = []) {
    self.init(
      method: method, target: target, headers: headers, remoteAddress: "127.0.0.1",
      source: .memory(body))
  }

  /// The whole body, gunzipped if need be. It can be read only until the handler returns.
  ///
  /// - Parameter limit: The most bytes to accept, counted after gunzip.
  package func body(limit: Int) async throws(BodyError) -> [UInt8] {
    let coding = try ContentCoding(headers["Content-Encoding"])
    let demand = Upload.Demand(limit: limit, wireLimit: coding.wireLimit(for: limit))
    let (sent, lease) =
      switch source {
      case .memory(let bytes): (bytes, BodyBudget(bytes: .max).lease())
      case .connection(let exchange): try await exchange.receiveBody(demand)
      }
    let body = try await coding.decode(sent, limit: limit, lease: lease)
    guard body.count <= limit else { throw .tooLarge(limit: limit) }
    return body
  }
}
