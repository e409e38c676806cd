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
