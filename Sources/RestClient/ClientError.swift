public import Foundation

/// Why a call failed. A cancelled call throws `CancellationError` instead.
public struct ClientError: Error, CustomStringConvertible, LocalizedError {
  /// A class of failure.
  public struct Kind: Hashable, Sendable, CustomStringConvertible {
    /// The name of the class, as it is spelled in Swift.
    public let description: String

    /// The request could not be made, so nothing was sent.
    public static let invalidRequest = Kind(description: "invalidRequest")
    /// There was no connection, or it broke. The server may still have acted on the request.
    public static let unreachable = Kind(description: "unreachable")
    /// The answer did not arrive in time. The server may still have acted on the request.
    public static let timedOut = Kind(description: "timedOut")
    /// The answer was too large, or its redirects or pages lead nowhere that is allowed.
    public static let invalidResponse = Kind(description: "invalidResponse")
    /// The server answered with a status that does not count as success.
    public static let status = Kind(description: "status")
    /// The answer's body does not fit the model.
    public static let mapping = Kind(description: "mapping")
    /// Too many requests are waiting in a `RequestQueue`, so this one was not sent.
    public static let queueFull = Kind(description: "queueFull")
    /// A download could not be written to its file.
    public static let storage = Kind(description: "storage")
  }

  /// The class of failure.
  public let kind: Kind
  /// The request, less its `Authorization`. Nil if it could not be made.
  public let request: HTTPRequest?
  /// The answer, if there was one.
  public let response: HTTPResponse?
  /// The cause: a `MappingError`, the client's `errorBody`, or what the transport threw.
  public let underlying: (any Error)?
  /// What went wrong, without the request's method and URL.
  public let reason: String
  /// The method, the URL and the reason, on one line. It leaves out the query and any password.
  public let description: String

  /// The place in the body that could not be mapped, such as `rows[41].value.major`.
  public var mappingPath: String? { (underlying as? MappingError)?.path }
  /// The same as `description`.
  public var errorDescription: String? { description }

  package init(
    _ kind: Kind, _ reason: String, request: HTTPRequest? = nil, url: URL? = nil,
    response: HTTPResponse? = nil, underlying: (any Error)? = nil
  ) {
    var request = request
    request?.headers["Authorization"] = nil
    request?.receiver = nil
    self.kind = kind
    self.request = request
    self.response = response
    self.underlying = underlying
    self.reason = reason.printable(limit: 500)
    let call = [request?.method.rawValue, url?.withoutSecrets].compactMap { $0 }
    description =
      (call.isEmpty ? "" : call.joined(separator: " ").printable(limit: 300) + ": ") + self.reason
  }
}
