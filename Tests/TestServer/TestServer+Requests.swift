import Foundation
package import RestMapping
package import TestSupport

/// Requests in literal bytes, since a shared contract would hide a mistake that both sides make.
extension TestServer {
  @discardableResult
  package func call(
    _ method: String, _ target: String, _ body: String = "", key: String? = TestServer.adminKey,
    headers: [String: String] = [:]
  ) async throws -> RawConnection.Reply {
    try await call(method, target, bytes: Array(body.utf8), key: key, headers: headers)
  }

  @discardableResult
  package func call(
    _ method: String, _ target: String, bytes: [UInt8], key: String? = TestServer.adminKey,
    headers: [String: String] = [:]
  ) async throws -> RawConnection.Reply {
    var all = ["Accept": "application/json", "Content-Type": "application/json"]
    all["Authorization"] = key.map { "Bearer \($0)" }
    return try await RawConnection(port: port).request(
      method, target, headers: all.merging(headers) { $1 }, body: bytes)
  }

  /// The JSON of a `GET` that must succeed.
  package func get(_ target: String) async throws -> JSONValue {
    try await call("GET", target).successful()
  }

  /// The JSON of a request that must succeed.
  @discardableResult
  package func send(
    _ method: String, _ target: String, _ body: String = "", key: String? = TestServer.adminKey
  ) async throws -> JSONValue {
    try await call(method, target, body, key: key).successful()
  }
}

extension RawConnection.Reply {
  package struct Unsuccessful: Error {
    package let status: Int
    package let text: String
  }

  /// Null if the body is not JSON.
  package var json: JSONValue { (try? JSONNode(parsing: body, maxDepth: 100).value) ?? .null }

  package func successful() throws -> JSONValue {
    guard (200..<300).contains(status) else { throw Unsuccessful(status: status, text: text) }
    return json
  }
}
