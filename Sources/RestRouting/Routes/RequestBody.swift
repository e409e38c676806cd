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
