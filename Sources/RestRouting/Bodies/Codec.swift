public import Foundation

/// Translates a body format to and from JSON, so that one mapping serves every format.
public protocol Codec: Sendable {
  /// The JSON that a response's body stands for.
  func json(from body: Data) throws -> Data
  /// The request body that stands for some JSON.
  func body(from json: Data) throws -> Data
}

/// The codec for bodies that are JSON already.
public struct JSONCodec: Codec {
  /// Makes the codec.
  public init() {}
  /// Returns the body as it is.
  public func json(from body: Data) -> Data { body }
  /// Returns the JSON as it is.
  public func body(from json: Data) -> Data { json }
}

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
