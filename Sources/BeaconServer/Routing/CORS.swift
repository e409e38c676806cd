import HTTPServer
import RestRouting

/// Lets pages from the origins that the operator lists call the API.
struct CORS: Sendable {
  let origins: [String]

  /// The answer to a browser's question about a request that it has not sent yet.
  func preflight(_ request: Request) -> Response? {
    guard request.method == .options, request.headers["Access-Control-Request-Method"] != nil,
      allowedOrigin(of: request) != nil
    else { return nil }
    return Response(
      status: 204,
      headers: [
        "Access-Control-Allow-Methods": "GET, HEAD, POST, PUT, PATCH, DELETE",
        "Access-Control-Allow-Headers": request.headers["Access-Control-Request-Headers"] ?? "*",
        "Access-Control-Max-Age": "600",
      ], body: .empty)
  }

  func allow(_ request: Request, toRead response: inout Response) {
    guard !origins.isEmpty else { return }
    response.headers.append("Vary", "Origin")
    guard let origin = allowedOrigin(of: request) else { return }
    response.headers["Access-Control-Allow-Origin"] = origin
    response.headers["Access-Control-Expose-Headers"] = "ETag, Location, Retry-After, Warning"
    // CouchDB's browser libraries send credentials. Browsers refuse that together with `*`.
    if origin != "*" { response.headers["Access-Control-Allow-Credentials"] = "true" }
  }

  private func allowedOrigin(of request: Request) -> String? {
    guard let origin = request.headers["Origin"] else { return nil }
    return origins.contains(origin) ? origin : origins.first { $0 == "*" }
  }
}
