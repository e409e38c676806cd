import Foundation

/// The format of a body, such as `application/json`.
public struct MediaType: Hashable, Sendable, ExpressibleByStringLiteral, CustomStringConvertible {
  /// The type and subtype, in lower case.
  public let description: String

  /// Reads a `Content-Type` value, leaving out its parameters.
  public init(_ text: String) {
    description = text.prefix { $0 != ";" }.trimmingCharacters(in: .whitespaces).lowercased()
  }

  /// Reads a `Content-Type` value, leaving out its parameters.
  public init(stringLiteral text: String) {
    self.init(text)
  }

  /// `application/json`.
  public static let json: MediaType = "application/json"
  /// `application/x-www-form-urlencoded`.
  public static let form: MediaType = "application/x-www-form-urlencoded"
  /// `text/plain`.
  public static let text: MediaType = "text/plain"

  /// Whether this is JSON, or a format built on it such as `application/geo+json`.
  public var isJSON: Bool { self == .json || description.hasSuffix("+json") }
}
