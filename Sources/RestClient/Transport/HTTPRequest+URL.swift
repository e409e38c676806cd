import Foundation

extension HTTPRequest {
  /// Where this request goes. Whatever its path holds, the result is below `base`.
  func url(below base: URL) throws -> URL {
    guard base.origin != nil, var parts = URLComponents(url: base, resolvingAgainstBaseURL: true)
    else { throw RequestError("the base URL must begin with http:// or https:// and a host") }
    guard !["http://", "https://"].contains(where: path.lowercased().hasPrefix) else {
      throw RequestError("expected a path below the base URL, found a whole URL")
    }
    let halves = Self.escapingStrays(path).split(
      separator: "?", maxSplits: 1, omittingEmptySubsequences: false)
    let below = halves[0].drop { $0 == "/" }
    guard !below.split(separator: "/").contains(where: { $0.removingPercentEncoding == ".." })
    else { throw RequestError("a path may not contain \"..\"") }
    if !below.isEmpty {
      parts.percentEncodedPath += (parts.percentEncodedPath.hasSuffix("/") ? "" : "/") + below
    }
    let queries = [parts.percentEncodedQuery ?? "", halves.dropFirst().joined(), query.encoded]
      .filter { !$0.isEmpty }
    parts.percentEncodedQuery = queries.isEmpty ? nil : queries.joined(separator: "&")
    parts.scheme = parts.scheme?.lowercased()
    parts.fragment = nil
    guard let url = parts.url else { throw RequestError("the path does not make a URL") }
    return url
  }

  /// Refuses what would break out of its line on the wire, or that no server would accept.
  func validate() throws {
    guard Self.isToken(method.rawValue) else { throw RequestError("the method is not a word") }
    for field in headers.fields {
      guard Self.isToken(field.name),
        field.value.utf8.allSatisfy({ $0 == 0x09 || ($0 >= 0x20 && $0 != 0x7F) })
      else { throw RequestError("the header \(field.name) has a character that HTTP forbids") }
    }
    guard !hasBody || (method != .get && method != .head) else {
      throw RequestError("a \(method) request cannot have a body")
    }
    if let bodyFile { try FileHandle.reading(bodyFile).close() }
  }

  private var hasBody: Bool { bodyFile != nil || body?.isEmpty == false }

  private static func isToken(_ text: String) -> Bool {
    !text.isEmpty
      && text.utf8.allSatisfy {
        (0x21...0x7E).contains($0) && !#""(),/:;<=>?@[\]{}"#.utf8.contains($0)
      }
  }

  /// Escapes what a URL cannot hold, such as a space, and leaves valid escapes as they are.
  private static func escapingStrays(_ path: String) -> String {
    let scalars = Array(path.unicodeScalars)
    return scalars.enumerated().map { position, scalar in
      let digits = scalars[(position + 1)...].prefix(2)
        .filter { $0.properties.isASCIIHexDigit }
      let isAllowed = "/?@!$&'()*+;=".unicodeScalars.contains(scalar)
      return isAllowed || (scalar == "%" && digits.count == 2)
        ? String(scalar) : PercentEncoding.encode(String(scalar))
    }.joined()
  }
}

extension URL {
  /// The scheme, host and port, which decide who may see a credential. Nil unless HTTP or HTTPS.
  var origin: String? {
    guard let scheme = scheme?.lowercased(), let usualPort = ["http": 80, "https": 443][scheme],
      let host = host(percentEncoded: true), !host.isEmpty, (1...65535).contains(port ?? usualPort)
    else { return nil }
    return "\(scheme)://\(host.lowercased()):\(port ?? usualPort)"
  }

  /// The URL without the parts that can hold a credential.
  var withoutSecrets: String {
    var parts = URLComponents(url: self, resolvingAgainstBaseURL: true) ?? URLComponents()
    (parts.user, parts.password, parts.query, parts.fragment) = (nil, nil, nil, nil)
    return parts.string ?? ""
  }
}
