public import Foundation

/// A server's answer.
public struct HTTPResponse: Hashable, Sendable {
  /// The status code, such as 200.
  public var status: Int
  /// The header fields.
  public var headers: HTTPHeaders
  /// The body, which may be empty.
  public var body: Data

  /// Makes a response.
  public init(status: Int, headers: HTTPHeaders = [:], body: Data = Data()) {
    self.status = status
    self.headers = headers
    self.body = body
  }

  /// Whether the status is from 200 to 299.
  public var isSuccess: Bool { (200..<300).contains(status) }
  /// The type that `Content-Type` names.
  public var mediaType: MediaType? { headers["Content-Type"].map { MediaType($0) } }
  /// The body, read as UTF-8.
  public var text: String { String(decoding: body, as: UTF8.self) }
}
