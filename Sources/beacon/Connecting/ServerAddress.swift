import Arguments
import Foundation

/// A registry's URL in one spelling, apart from any password that came in it.
struct ServerAddress: CustomStringConvertible {
  let url: URL
  let password: String?

  /// The errors leave the text out, since it may hold a key.
  init(_ text: String) throws(UsageError) {
    guard var parts = URLComponents(string: text.trimmingCharacters(in: .whitespacesAndNewlines)),
      let scheme = parts.scheme?.lowercased(), ["http", "https"].contains(scheme),
      parts.host?.isEmpty == false, (1...65_535).contains(parts.port ?? 1)
    else { throw UsageError("the registry's URL must look like http://HOST:PORT or https://HOST") }
    password = parts.password
    (parts.scheme, parts.user, parts.password, parts.fragment) = (scheme, nil, nil, nil)
    while parts.percentEncodedPath.hasSuffix("/") { parts.percentEncodedPath.removeLast() }
    guard parts.query == nil, let url = parts.url else {
      throw UsageError("the registry's URL cannot have a query; give a key with --key")
    }
    self.url = url
  }

  var description: String { url.absoluteString }
}
