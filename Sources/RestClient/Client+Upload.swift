import Foundation

extension Client {
  /// Posts a multipart body to a path. Throws unless the status is from 200 to 299.
  ///
  /// `progress` is told what fraction has been sent, from 0 to 1.
  @discardableResult
  public func upload(
    _ body: Multipart, to path: String, background: BackgroundPolicy = .none,
    progress: (@Sendable (Double) -> Void)? = nil
  ) async throws -> HTTPResponse {
    var request = HTTPRequest(.post, path)
    request.background = background
    request.progress = progress
    return try await upload(body, with: request)
  }

  /// Sends a request with a multipart body. Throws unless the status is from 200 to 299.
  @discardableResult
  public func upload(_ body: Multipart, with request: HTTPRequest) async throws -> HTTPResponse {
    // A file on disk is the one kind of stream that URLSession sends with a length on every
    // platform. It also keeps the body the same from one attempt to the next.
    let file = FileManager.default.temporaryDirectory.appending(path: "upload-\(UUID())")
    defer { try? FileManager.default.removeItem(at: file) }
    try preparing(request) {
      let output = try DurableFile.create(file)
      try body.write {
        try Task.checkCancellation()
        try output.write(contentsOf: $0)
      }
      try output.close()
    }
    var request = request
    request.headers["Content-Type"] = body.contentType
    request.bodyFile = file
    return try await perform(request)
  }
}
