public import Foundation

/// A step that each of a client's requests passes through.
public protocol Middleware: Sendable {
  /// The rest of the way to the server.
  typealias Next = @Sendable (HTTPRequest) async throws -> HTTPResponse

  /// Answers a request, usually by calling `next`.
  func send(_ request: HTTPRequest, baseURL: URL, next: @escaping Next) async throws -> HTTPResponse
}

/// Middleware that writes a line about each request when it ends.
///
/// Headers, bodies and the values in a query may hold credentials, so none of them is written.
public struct Logging: Middleware {
  fileprivate let write: @Sendable (String) -> Void

  /// Sends the request and writes its line.
  public func send(_ request: HTTPRequest, baseURL: URL, next: Next) async throws -> HTTPResponse {
    let start = ContinuousClock.now
    func log(_ outcome: String) {
      let url = ((try? request.url(below: baseURL)) ?? baseURL).withoutSecrets
      let names = request.query.items.map { "\($0.name)=…" }.joined(separator: "&")
      let call = "\(request.method) \(url)\(names.isEmpty ? "" : "?")\(names)"
      write("\(call): \(outcome) (\((.now - start).text))".printable(limit: 1000))
    }
    do {
      let response = try await next(request)
      log("\(response.status), \(response.body.count) bytes")
      return response
    } catch {
      log((error as? ClientError)?.reason ?? "\(type(of: error))")
      throw error
    }
  }
}

extension Middleware where Self == Logging {
  /// Hands `write` a line such as `GET https://example.com/users?page=…: 200, 512 bytes (31 ms)`.
  public static func logging(_ write: @escaping @Sendable (String) -> Void) -> Self {
    Self(write: write)
  }
}
