import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer
import RestRouting

/// One request on its way through the service, with what has been learnt of it.
struct Call: Sendable {
  let service: Service
  let request: Request
  var dialect = APIOperation.Dialect.native
  var handler: Handler?
  var pathValues: [String] = []
  var query: Query = [:]
  var key: Key?
  /// Set for a key that can be revoked, so that a reply which waits can look it up again.
  var keyHash: Key.Hash?
  /// The snapshot in which the key was found, which is fresh enough to answer from too.
  var keySnapshot: Snapshot?

  init(service: Service, request: Request) {
    self.service = service
    self.request = request
  }

  var registry: Registry { service.registry }
  var isRead: Bool { request.method == .get || request.method == .head }

  /// The index, with every write acknowledged before this request, unless it asked for `stale`.
  func snapshot() async throws -> Snapshot {
    if let keySnapshot { return keySnapshot }
    if allowsStale, let latest = registry.follower.latest { return latest }
    return try await currentSnapshot()
  }

  var allowsStale: Bool {
    dialect == .couchDB && isRead && (query["stale"] == "ok" || query["stale"] == "update_after")
  }

  func currentSnapshot() async throws -> Snapshot {
    // A request with a body may have been under way for long.
    try await registry.snapshot(asOf: isRead ? request.arrival : .now)
  }

  /// The key, on a route that needs one.
  func sender() throws -> Key {
    guard let key else { throw APIError.keyNeeded }
    return key
  }
}

extension Call {
  /// What a proxy has cut from the front of the path, with no slash at the end.
  var pathPrefix: String {
    let prefix = service.settings.publicURL?.path() ?? request.headers["X-Forwarded-Prefix"] ?? ""
    return prefix.split(separator: "/").map { "/\($0)" }.joined()
  }

  /// The server's address as the client knows it, with no slash at the end.
  var baseURL: String {
    if let url = service.settings.publicURL {
      return url.absoluteString.trimmingCharacters(in: ["/"])
    }
    func forwarded(_ name: String) -> String? {
      request.headers["X-Forwarded-\(name)"]?.split(separator: ",").first.map(String.init)
    }
    let scheme = forwarded("Proto") == "https" || service.settings.isTLS ? "https" : "http"
    return "\(scheme)://\(forwarded("Host") ?? request.headers["Host"] ?? "localhost")\(pathPrefix)"
  }

  /// The entries of a header such as `If-None-Match`. Nil when it is absent.
  func list(in header: String) -> [String]? {
    request.headers[header]?.split(separator: ",").map { $0.trimmingCharacters(in: .whitespaces) }
  }
}
