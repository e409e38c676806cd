public import Foundation

/// A successful answer whose body is read as it arrives, once.
///
/// The connection closes when the reading task is cancelled, or the stream is let go.
public struct ResponseStream: AsyncSequence, Sendable {
  /// The status code, such as 200.
  public let status: Int
  /// The header fields.
  public let headers: HTTPHeaders
  fileprivate let source: Source

  /// Starts reading.
  public func makeAsyncIterator() -> Iterator { Iterator(source: source) }

  /// Gives the pieces of the body in turn.
  public struct Iterator: AsyncIteratorProtocol {
    private let source: Source
    private var pieces: AsyncThrowingStream<Data, any Error>.Iterator

    fileprivate init(source: Source) {
      self.source = source
      pieces = source.inbox.pieces.makeAsyncIterator()
    }

    /// The next piece, or nil after the last.
    public mutating func next() async throws -> Data? {
      let piece = try await pieces.next()
      try Task.checkCancellation()
      source.inbox.count(unread: -(piece?.count ?? 0))
      return piece
    }
  }

  /// The body as lines of UTF-8, each at most 16 MiB.
  public var lines: Lines { Lines(stream: self) }

  /// The lines of a body, without their endings. Empty ones are kept.
  public struct Lines: AsyncSequence, Sendable {
    static let maxBytes = 16 << 20

    fileprivate let stream: ResponseStream

    /// Starts reading.
    public func makeAsyncIterator() -> Iterator { Iterator(pieces: stream.makeAsyncIterator()) }

    /// Gives the lines in turn.
    public struct Iterator: AsyncIteratorProtocol {
      private var pieces: ResponseStream.Iterator
      private var rest: ArraySlice<UInt8> = []
      private var followsReturn = false
      private var isFirst = true

      fileprivate init(pieces: ResponseStream.Iterator) {
        self.pieces = pieces
      }

      /// The next line, or nil after the last, which needs no ending.
      public mutating func next() async throws -> String? {
        try await nextBytes().map { String(decoding: $0.line, as: UTF8.self) }
      }

      mutating func nextBytes() async throws -> (line: [UInt8], isEnded: Bool)? {
        var line: [UInt8] = []
        var isEnded = false
        while !isEnded {
          if rest.isEmpty {
            guard let piece = try await pieces.next() else { break }
            rest = ArraySlice(piece)
            continue
          }
          if followsReturn, rest.first == 0x0A { rest.removeFirst() }
          line += rest.prefix { $0 != 0x0A && $0 != 0x0D }
          rest = rest.drop { $0 != 0x0A && $0 != 0x0D }
          let ending = rest.popFirst()
          (isEnded, followsReturn) = (ending != nil, ending == 0x0D)
          guard line.count <= Lines.maxBytes else {
            throw ClientError(.invalidResponse, "a line is longer than \(Lines.maxBytes) bytes")
          }
        }
        if isFirst, line.starts(with: "\u{FEFF}".utf8) { line.removeFirst(3) }
        isFirst = false
        return isEnded || !line.isEmpty ? (line, isEnded) : nil
      }
    }
  }
}

extension Client {
  /// Sends a request, and returns as soon as its answer has begun. Throws unless the status is
  /// from 200 to 299.
  ///
  /// From then on middleware has no part in it: it holds no place in a queue, and is not retried.
  public func stream(_ request: HTTPRequest) async throws -> ResponseStream {
    var request = request
    request.isStreamed = true
    let latest = LatestSource()
    let answer = try await send(request) { request, url in
      let source = Source {
        try await transport.attempt(request, to: url, within: timeout, into: $0)
      }
      await latest.set(source)
      for try await head in source.inbox.heads { return head }
      throw CancellationError()
    }
    let head = try accepting(answer, to: request)
    // Middleware may have answered by itself.
    let source =
      (head.body.isEmpty ? await latest.source : nil)
      ?? Source {
        _ = try $0.receive(head.body)
        return head
      }
    return ResponseStream(status: head.status, headers: head.headers, source: source)
  }
}

private actor LatestSource {
  private(set) var source: Source?

  func set(_ source: Source) { self.source = source }
}

/// A request in flight, which ends when nobody is left to read its answer.
private final class Source: Sendable {
  let inbox = Inbox()
  private let task: Task<Void, Never>

  init(_ send: @escaping @Sendable (any BodyReceiver) async throws -> HTTPResponse) {
    task = Task { [inbox] in
      do { inbox.end(with: .success(try await send(inbox))) } catch {
        inbox.end(with: .failure(error))
      }
    }
    inbox.whenAbandoned { [task] in task.cancel() }
  }

  deinit { task.cancel() }
}

/// What has arrived and is not yet read. Sendable because `lock` guards `unread`.
private final class Inbox: BodyReceiver, @unchecked Sendable {
  let heads: AsyncThrowingStream<HTTPResponse, any Error>
  let pieces: AsyncThrowingStream<Data, any Error>
  private let head: AsyncThrowingStream<HTTPResponse, any Error>.Continuation
  private let body: AsyncThrowingStream<Data, any Error>.Continuation
  private let lock = NSLock()
  private var unread = 0

  init() {
    (heads, head) = AsyncThrowingStream.makeStream()
    (pieces, body) = AsyncThrowingStream.makeStream()
  }

  func begin(_ response: HTTPResponse) { head.yield(response) }

  func receive(_ piece: Data) -> Int {
    let unread = count(unread: piece.count)
    if !piece.isEmpty { body.yield(piece) }
    return unread
  }

  /// An answer that is no success comes only now, whole.
  func end(with result: Result<HTTPResponse, any Error>) {
    head.yield(with: result)
    if case .failure(let error) = result { body.finish(throwing: error) } else { body.finish() }
  }

  func whenAbandoned(_ stop: @escaping @Sendable () -> Void) {
    head.onTermination = { if case .cancelled = $0 { stop() } }
    body.onTermination = { if case .cancelled = $0 { stop() } }
  }

  @discardableResult
  func count(unread change: Int) -> Int {
    lock.withLock {
      unread += change
      return unread
    }
  }
}
