import BeaconContract
import BeaconRegistry
import Gzip
import HTTPServer
import RestRouting

/// A file that is the same for as long as the server runs.
struct StaticFile: Sendable {
  private static let mediaTypes: [Substring?: String] = [
    "html": "text/html; charset=utf-8", "css": "text/css; charset=utf-8",
    "js": "text/javascript; charset=utf-8", "svg": "image/svg+xml",
  ]

  private let plain: [UInt8]
  private let compressed: [UInt8]
  private let tag: String
  private let headers: HTTPHeaders

  init(name: String, bytes: [UInt8], policy: String) {
    plain = bytes
    compressed = Gzip.compress(bytes)
    // Weak, since it stands for both encodings.
    tag = "W/\"\(Hashing.digest(bytes + policy.utf8).hex)\""
    headers = [
      "Content-Type": Self.mediaTypes[name.split(separator: ".").last] ?? "text/plain",
      "ETag": tag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding",
      "X-Content-Type-Options": "nosniff", "Content-Security-Policy": policy,
      // OpenStreetMap's tile policy asks for a Referer; the origin is enough.
      "Referrer-Policy": "strict-origin",
    ]
  }

  func response(to call: Call) -> Response {
    if let unchanged = call.notModified(tag) { return unchanged }
    guard call.list(in: "Accept-Encoding")?.contains("gzip") == true else {
      return Response(headers: headers, body: .bytes(plain))
    }
    var response = Response(headers: headers, body: .bytes(compressed))
    response.headers["Content-Encoding"] = "gzip"
    return response
  }
}
