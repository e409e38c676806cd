package import RestRouting

/// A request whose headers have arrived. Its body is read only if the handler asks for it.
///
/// A class, since it is handed on many times.
package final class Request: Sendable {
  package let method: HTTPMethod
  /// The path and query as they were sent, undecoded. Bytes that are not UTF-8 are percent-encoded.
  package let target: String
  package let headers: HTTPHeaders
  /// The client's IP address.
  package let remoteAddress: String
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
  package convenience init(
    method: HTTPMethod, target: String, headers: HTTPHeaders = [:], body: [UInt8] = []
  ) {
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

/// Why a request's body could not be read.
package enum BodyError: Error, Hashable, CustomStringConvertible {
  /// It has more bytes than the limit.
  case tooLarge(limit: Int)
  /// It is not framed or compressed as its headers say; the text tells how.
  case malformed(String)
  /// It is in the named encoding, which is not gzip.
  case unsupportedEncoding(String)
  /// The server holds as many bodies as it may.
  case overloaded
  /// The client left, or was too slow.
  case interrupted

  package var description: String {
    switch self {
    case .tooLarge(let limit): "the body is larger than the limit of \(limit) bytes"
    case .malformed(let reason): reason
    case .unsupportedEncoding(let name): "the encoding \(name) is not supported; use gzip or none"
    case .overloaded: "the server is busy with other uploads"
    case .interrupted: "the body did not arrive in full"
    }
  }
}
