public import Foundation

/// A request that the registry refused or could not serve.
public struct APIError: Error, Hashable, Sendable, CustomStringConvertible, LocalizedError {
  /// The HTTP status.
  public let status: Int
  /// The kind of error, such as `not_found`. Programs may branch on it.
  public let name: String
  /// The cause, for people.
  public let reason: String

  /// The JSON form.
  package struct Body: Codable, Sendable {
    package let error: String
    package let reason: String
  }

  package init(status: Int, name: String, reason: String) {
    self.status = status
    self.name = name
    self.reason = reason
  }

  package var body: Body { Body(error: name, reason: reason) }

  /// The reason, which an app can show.
  public var errorDescription: String? { reason }
  /// The reason, the status and the name.
  public var description: String { "\(reason) (\(status) \(name))" }
}

extension APIError {
  package static func badRequest(_ reason: String) -> Self {
    Self(status: 400, name: "bad_request", reason: reason)
  }

  package static func badQuery(_ reason: String) -> Self {
    Self(status: 400, name: "query_parse_error", reason: reason)
  }

  /// Something that CouchDB does and the registry does not.
  package static func unsupported(_ reason: String) -> Self {
    Self(status: 400, name: "unsupported", reason: reason)
  }

  package static func unauthorized(_ reason: String) -> Self {
    Self(status: 401, name: "unauthorized", reason: reason)
  }

  package static func forbidden(_ reason: String) -> Self {
    Self(status: 403, name: "forbidden", reason: reason)
  }

  package static func notFound(_ reason: String) -> Self {
    Self(status: 404, name: "not_found", reason: reason)
  }

  package static func methodNotAllowed(_ reason: String) -> Self {
    Self(status: 405, name: "method_not_allowed", reason: reason)
  }

  package static let conflict = Self(
    status: 409, name: "conflict", reason: "Document update conflict.")

  package static func preconditionFailed(_ reason: String) -> Self {
    Self(status: 412, name: "precondition_failed", reason: reason)
  }

  package static func tooLarge(_ reason: String) -> Self {
    Self(status: 413, name: "too_large", reason: reason)
  }

  package static func badContentType(_ reason: String) -> Self {
    Self(status: 415, name: "bad_content_type", reason: reason)
  }

  package static func rateLimited(_ reason: String) -> Self {
    Self(status: 429, name: "too_many_requests", reason: reason)
  }

  package static let serverFault = Self(
    status: 500, name: "internal_error", reason: "The server failed; its log has the cause.")

  package static func unavailable(_ reason: String) -> Self {
    Self(status: 503, name: "unavailable", reason: reason)
  }
}
