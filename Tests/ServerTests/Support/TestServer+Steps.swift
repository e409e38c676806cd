import Foundation
import RestMapping
import TestServer
import TestSupport

let spatial = "/places/_design/main/_spatial/points"

/// A start for document ids that no other test uses.
func uniquePrefix() -> String { UUID().uuidString.prefix(13).lowercased() }

extension TestServer {
  /// Saves a document and returns its revision.
  @discardableResult
  func put(_ id: String, _ body: String = "{}") async throws -> String {
    try await send("PUT", "/places/\(id)", body).at("rev").text
  }

  @discardableResult
  func bulk(_ documents: [String]) async throws -> [JSONValue] {
    try await send("POST", "/places/_bulk_docs", batch("docs", documents)).list
  }

  func updateSeq() async throws -> Int {
    try await get("/places").at("update_seq").int ?? -1
  }

  func makeKey(_ role: String) async throws -> (path: String, secret: String) {
    let issued = try await send("POST", "/v1/keys", #"{"name":"a test","role":"\#(role)"}"#)
    return ("/v1/keys/\(issued.at("id"))", issued.at("key").text)
  }

  /// The secret of a key that edits in the venue.
  func makeEditor(of venue: String) async throws -> String {
    let body = #"{"name":"a contractor","role":"submit","edits":["\#(venue)"]}"#
    return try await send("POST", "/v1/keys", body).at("key").text
  }

  /// Posts a form whose one file claims to be a JPEG, whatever it is.
  @discardableResult
  func upload(
    _ file: [UInt8], to target: String, field: String = "photo", key: String = TestServer.adminKey
  ) async throws
    -> RawConnection.Reply
  {
    let head =
      "--edge\r\nContent-Disposition: form-data; name=\"\(field)\"; filename=\"a.jpg\"\r\n"
      + "Content-Type: image/jpeg\r\n\r\n"
    return try await call(
      "POST", target, bytes: Array(head.utf8) + file + Array("\r\n--edge--\r\n".utf8), key: key,
      headers: ["Content-Type": "multipart/form-data; boundary=edge"])
  }

  /// Sends a `GET` and leaves its reply to be read.
  func open(_ target: String, key: String = TestServer.adminKey) async throws -> RawConnection {
    let connection = try await RawConnection(port: port)
    try await connection.send(
      "GET \(target) HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer \(key)\r\n\r\n")
    return connection
  }

  func waitForFeeds(_ count: Int) async throws {
    try await eventually {
      try await call("GET", "/metrics").text.contains("\nbeacond_waiting_feeds \(count)\n")
    }
  }

  /// Every page from `target` on, calling `between` before each but the first.
  func pages(_ target: String, between: () async throws -> Void = {}) async throws -> [JSONValue] {
    var pages = [try await get(target)]
    while let next = pages.last?.at("next").string {
      try await between()
      pages.append(try await get(next))
    }
    return pages
  }
}
