import Foundation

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
