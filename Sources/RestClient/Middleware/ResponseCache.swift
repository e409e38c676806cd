public import Foundation

/// Middleware that keeps answers which have an `ETag`, so that unchanged ones are not sent again.
///
/// It asks the server every time, and so never gives an answer that is stale or no longer allowed.
public actor ResponseCache: Middleware {
  private struct Key: Hashable {
    let url: URL
    let headers: HTTPHeaders
  }

  private let maxBytes: Int
  private var entries: [Key: (response: HTTPResponse, lastUse: Int)] = [:]
  private var bytes = 0
  private var uses = 0

  /// Makes a cache in memory. Past `maxBytes`, it drops the answers that were used longest ago.
  public init(maxBytes: Int = 16 << 20) {
    self.maxBytes = maxBytes
  }

  /// Sends a `GET` with `If-None-Match`, and turns a 304 into the answer that was kept.
  public func send(_ request: HTTPRequest, baseURL: URL, next: Next) async throws -> HTTPResponse {
    guard request.method == .get, !request.isStreamed, request.headers["If-None-Match"] == nil,
      let url = try? request.url(below: baseURL)
    else { return try await next(request) }
    let key = Key(url: url, headers: request.headers)
    let kept = entries[key]?.response
    var request = request
    request.headers["If-None-Match"] = kept?.headers["ETag"]
    let answer = try await next(request)
    let response = answer.status == 304 ? kept?.updated(by: answer.headers) ?? answer : answer
    keep(response, for: key)
    return response
  }

  private func keep(_ response: HTTPResponse, for key: Key) {
    remove(key)
    guard response.status == 200, response.headers["ETag"] != nil, Self.cost(response) <= maxBytes,
      response.headers["Cache-Control"]?.lowercased().contains("no-store") != true
    else { return }
    uses += 1
    entries[key] = (response, uses)
    bytes += Self.cost(response)
    while bytes > maxBytes, let oldest = entries.min(by: { $0.value.lastUse < $1.value.lastUse }) {
      remove(oldest.key)
    }
  }

  private func remove(_ key: Key) {
    if let entry = entries.removeValue(forKey: key) { bytes -= Self.cost(entry.response) }
  }

  /// Allows for the URL and headers, which also bounds the number of entries.
  private static func cost(_ response: HTTPResponse) -> Int { response.body.count + 2048 }
}

extension HTTPResponse {
  /// With a 304's headers, except those about how a body is sent, since it has none.
  fileprivate func updated(by headers: HTTPHeaders) -> HTTPResponse {
    let aboutBody = ["content-length", "content-encoding", "content-type", "transfer-encoding"]
    let fields = headers.fields.filter { !aboutBody.contains($0.name.lowercased()) }
    var response = self
    for field in fields { response.headers[field.name] = nil }
    for field in fields { response.headers.append(field.name, field.value) }
    return response
  }
}
