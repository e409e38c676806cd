package import RestRouting

/// What a handler answers. The server adds `Date` and the headers that frame the body.
package struct Response: Sendable {
  package enum Body: Sendable {
    case empty
    /// Sent without being copied. Up to a megabyte or so, this is faster than a stream.
    case bytes([UInt8])
    /// Sent in chunks as the closure writes them. If it throws, the client sees a broken reply.
    /// It is not run for HEAD.
    case stream(@Sendable (BodyWriter) async throws -> Void)
  }

  package var status: Int
  package var headers: HTTPHeaders
  package var body: Body

  package init(status: Int = 200, headers: HTTPHeaders = [:], body: Body = .empty) {
    self.status = status
    self.headers = headers
    self.body = body
  }

  /// How much of a long body to make at once. On a serving thread that has no room for a long
  /// reply it is less, since the other clients would wait for what is then refused.
  package static var pieceBytes: Int { EventLoop.current?.replyLimit ?? 512 << 10 }
}

/// Where a streamed body is written.
package struct BodyWriter: Sendable {
  private let sink: @Sendable ([UInt8]) async throws -> Void

  /// Makes a writer that hands each write to `sink`, to collect a stream or to wrap another writer.
  package init(sink: @escaping @Sendable ([UInt8]) async throws -> Void) {
    self.sink = sink
  }

  /// Sends the bytes at once, in a chunk that no other write shares. It waits while the client is
  /// behind, and throws `CancellationError` once the client has gone.
  package func write(_ bytes: [UInt8]) async throws {
    try await sink(bytes)
  }
}
