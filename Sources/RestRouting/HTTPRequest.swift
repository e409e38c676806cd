public import Foundation

/// A request, addressed relative to a client's base URL.
public struct HTTPRequest: Sendable {
  /// The verb.
  public var method: HTTPMethod
  /// The path below the base URL, already escaped.
  public var path: String
  /// The query parameters.
  public var query: Query
  /// The header fields.
  public var headers: HTTPHeaders
  /// The body, if there is one.
  public var body: Data?
  /// A file to stream as the body, in place of `body`.
  public var bodyFile: URL?
  /// How long one attempt may take. Nil leaves it to the client.
  public var timeout: Duration?
  /// What a request queue does with this request when the app leaves the foreground.
  public var background = BackgroundPolicy.none
  /// Told what fraction of the body has been sent, from 0 to 1.
  public var progress: (@Sendable (Double) -> Void)?
  private var declaredSafety: Bool?

  /// Whether sending this twice does no harm. Unless set, true for the idempotent methods.
  public var isSafeToRepeat: Bool {
    get { declaredSafety ?? [.get, .head, .options, .put, .delete].contains(method) }
    set { declaredSafety = newValue }
  }

  /// Makes a request.
  public init(
    _ method: HTTPMethod, _ path: String, query: Query = [:], headers: HTTPHeaders = [:],
    body: Data? = nil
  ) {
    self.method = method
    self.path = path
    self.query = query
    self.headers = headers
    self.body = body
  }
}
