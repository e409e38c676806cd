/// The verb of a request.
public struct HTTPMethod: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
  /// The verb as it is sent, such as `GET`.
  public let rawValue: String

  /// Makes a verb from its spelling on the wire.
  public init(rawValue: String) {
    self.rawValue = rawValue
  }

  /// Reads a resource.
  public static let get = HTTPMethod(rawValue: "GET")
  /// Reads a resource's headers.
  public static let head = HTTPMethod(rawValue: "HEAD")
  /// Submits a body to a resource.
  public static let post = HTTPMethod(rawValue: "POST")
  /// Replaces a resource.
  public static let put = HTTPMethod(rawValue: "PUT")
  /// Changes part of a resource.
  public static let patch = HTTPMethod(rawValue: "PATCH")
  /// Removes a resource.
  public static let delete = HTTPMethod(rawValue: "DELETE")
  /// Asks what a resource allows.
  public static let options = HTTPMethod(rawValue: "OPTIONS")

  /// The verb as it is sent.
  public var description: String { rawValue }
}
