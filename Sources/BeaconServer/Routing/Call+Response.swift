import BeaconContract
import HTTPServer
import RestMapping
import RestRouting

/// Making a response in the call's dialect.
extension Call {
  func json(_ value: some Encodable, status: Int = 200, headers: HTTPHeaders = [:]) throws
    -> Response
  {
    json(.bytes(Array(try Mapper().encode(value)) + [.newline]), status: status, headers: headers)
  }

  func json(_ body: Response.Body, status: Int = 200, headers: consuming HTTPHeaders = [:])
    -> Response
  {
    // CouchDB labels JSON as text for those who did not ask for JSON, so that browsers show it.
    let isText = dialect == .couchDB && !accepts("application/json")
    if headers["Content-Type"] == nil {
      headers.append("Content-Type", isText ? "text/plain; charset=utf-8" : "application/json")
    }
    headers.append("Cache-Control", dialect == .couchDB ? "must-revalidate" : "no-cache")
    headers.append("X-Content-Type-Options", "nosniff")
    return Response(status: status, headers: headers, body: body)
  }

  func accepts(_ mediaType: String) -> Bool {
    request.headers["Accept"] == mediaType || list(in: "Accept")?.contains(mediaType) == true
  }

  /// The 304 for a client that already holds the version with this tag.
  func notModified(_ tag: String) -> Response? {
    // A proxy that compresses makes a tag weak. GeoCouch does not know that form.
    let forms = dialect == .couchDB ? [tag] : [tag, "W/" + tag]
    guard list(in: "If-None-Match")?.contains(where: forms.contains) == true else { return nil }
    return Response(status: 304, headers: ["ETag": tag], body: .empty)
  }

  func failure(_ error: APIError, headers: HTTPHeaders = [:]) -> Response {
    var headers = headers
    if error.status == 503 { headers["Retry-After"] = "1" }
    let body: any Encodable =
      switch dialect {
      case .ichnaea: IchnaeaError(error)
      case .ogc: OGCError(error)
      case .native, .couchDB, .page: error.body
      }
    return (try? json(body, status: error.status, headers: headers))
      ?? Response(status: error.status, headers: headers, body: .empty)
  }
}

extension Response.Body {
  /// A body made piece by piece: whole if one piece holds it, and streamed otherwise.
  ///
  /// `fill` appends a piece, and returns whether more follows. One that copies from the index stops
  /// at `Response.pieceBytes`. The first piece is made before any header is sent, so that its failure
  /// can still be an error status.
  static func pieces<State: Sendable>(
    from start: State, _ fill: @escaping @Sendable (inout State, inout [UInt8]) async throws -> Bool
  ) async rethrows -> Self {
    var state = start
    var first: [UInt8] = []
    guard try await fill(&state, &first) else { return .bytes(first) }
    return .stream { [state, first] writer in
      try await writer.write(first)
      try await offloaded {
        var state = state
        var hasMore = true
        while hasMore {
          var piece: [UInt8] = []
          hasMore = try await fill(&state, &piece)
          try await writer.write(piece)
        }
      }
    }
  }
}

extension UInt8 {
  static let newline = UInt8(ascii: "\n")
}
