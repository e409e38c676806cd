/// One call to an API: what it takes, where it goes, and what it gives back.
///
/// Name a route with a static member in an extension. Its `Input` is `Void` if it needs none, and
/// the parent if it follows a relationship. Its `Output` is `Void` if the body does not matter.
public struct Route<Input, Output>: Sendable {
  /// The header fields to send.
  public var headers: HTTPHeaders = [:]
  /// Whether sending this twice does no harm. Nil leaves it to the method.
  public var isSafeToRepeat: Bool?
  /// What a request queue does with the request when the app leaves the foreground.
  public var background = BackgroundPolicy.none

  private let method: HTTPMethod
  private let path: PathTemplate<Input>
  private let query: @Sendable (Input) -> Query
  private let body: RequestBody<Input>?
  package let statuses: Set<Int>?
  package let read: @Sendable (HTTPResponse, BodyCoding) throws -> Output

  /// Makes a route whose answer is mapped to a value.
  ///
  /// - Parameters:
  ///   - method: The verb.
  ///   - path: The path below the client's base URL.
  ///   - query: Makes the query parameters from the input.
  ///   - body: How the input is sent, if it is.
  ///   - response: The key path of the value in the answer, if it is not the whole.
  ///   - statuses: The statuses that count as success, if not all from 200 to 299.
  public init(
    _ method: HTTPMethod, _ path: PathTemplate<Input>,
    query: @escaping @Sendable (Input) -> Query = { _ in [:] }, body: RequestBody<Input>? = nil,
    response: String? = nil, statuses: Set<Int>? = nil
  ) where Output: Decodable & SendableMetatype {
    self.init(method, path, query, body, statuses) {
      try $1.decode(Output.self, from: $0, at: response)
    }
  }

  /// Makes a route whose answer is not read.
  public init(
    _ method: HTTPMethod, _ path: PathTemplate<Input>,
    query: @escaping @Sendable (Input) -> Query = { _ in [:] }, body: RequestBody<Input>? = nil,
    statuses: Set<Int>? = nil
  ) where Output == Void {
    self.init(method, path, query, body, statuses) { _, _ in }
  }

  private init(
    _ method: HTTPMethod, _ path: PathTemplate<Input>,
    _ query: @escaping @Sendable (Input) -> Query, _ body: RequestBody<Input>?,
    _ statuses: Set<Int>?, read: @escaping @Sendable (HTTPResponse, BodyCoding) throws -> Output
  ) {
    self.method = method
    self.path = path
    self.query = query
    self.body = body
    self.statuses = statuses
    self.read = read
  }

  package func request(for input: Input, coding: BodyCoding) throws -> HTTPRequest {
    var request = HTTPRequest(method, try path.path(for: input), query: query(input))
    try body?.write(input, &request, coding)
    for field in headers.fields { request.headers[field.name] = field.value }
    request.isSafeToRepeat = isSafeToRepeat ?? request.isSafeToRepeat
    request.background = background
    return request
  }
}

/// How a route sends its input as the body.
public struct RequestBody<Input>: Sendable {
  let write: @Sendable (Input, inout HTTPRequest, BodyCoding) throws -> Void
}

extension RequestBody where Input: Encodable & SendableMetatype {
  /// As JSON.
  public static var json: Self { encoded(as: .json) }
  /// As an HTML form.
  public static var form: Self { encoded(as: .form) }

  /// In a format that the client has a codec for, or else in the client's `bodyType`.
  /// With a `root` of `"user"`, the body is `{"user": …}`.
  public static func encoded(as type: MediaType? = nil, root: String? = nil) -> Self {
    Self { input, request, coding in
      try coding.setBody(of: &request, to: input, as: type, root: root)
    }
  }
}
