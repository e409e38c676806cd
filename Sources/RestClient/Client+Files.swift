public import Foundation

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

/// How much of a download has arrived.
public struct DownloadProgress: Hashable, Sendable {
  /// The bytes written so far.
  public fileprivate(set) var received: Int64
  /// The size of the file, if the server said.
  public let total: Int64?

  /// From 0 to 1, if the size is known.
  public var fraction: Double? { total.map { received >= $0 ? 1 : Double(received) / Double($0) } }
}

extension Client {
  /// Gets a path into a file, which is replaced only once the whole body has arrived.
  @discardableResult
  public func download(
    _ path: String, query: Query = [:], to file: URL,
    progress: (@Sendable (DownloadProgress) -> Void)? = nil
  ) async throws -> HTTPResponse {
    let request = HTTPRequest(.get, path, query: query, headers: ["Accept": "*/*"])
    return try await download(request, to: file, progress: progress)
  }

  /// Sends a request and writes its answer's body to a file that only its owner may read.
  ///
  /// Returns the status and headers. Throws unless the status is from 200 to 299, and then leaves
  /// the file as it was. Other requests wait while `progress` runs, so keep it short.
  @discardableResult
  public func download(
    _ request: HTTPRequest, to file: URL, progress: (@Sendable (DownloadProgress) -> Void)? = nil
  ) async throws -> HTTPResponse {
    var request = request
    request.isStreamed = true
    let download = try Download(to: file, progress: progress) { [request] in
      failure(.storage, "cannot write \(file.path): \($0.localizedDescription)", request, nil, $0)
    }
    defer { download.draft.discard() }
    let answer = try await send(request) {
      try await transport.attempt($0, to: $1, within: timeout, into: download.nextAttempt())
    }
    return try download.finish(with: accepting(answer, to: request))
  }
}

/// The file of a download, which each attempt starts afresh.
///
/// Sendable because `lock` guards the file and the variables.
private final class Download: @unchecked Sendable {
  private struct Attempt: BodyReceiver {
    let download: Download
    let number: Int

    func begin(_ head: HTTPResponse) throws { try download.restart(number, with: head) }

    func receive(_ piece: Data) throws -> Int {
      try download.append(piece, from: number)
      return 0
    }
  }

  let draft: DurableFile.Draft
  private let report: (@Sendable (DownloadProgress) -> Void)?
  private let restate: (any Error) -> ClientError
  private let lock = NSLock()
  private var progress = DownloadProgress(received: 0, total: nil)
  private var attempts = 0

  init(
    to file: URL, progress: (@Sendable (DownloadProgress) -> Void)?,
    restating restate: @escaping (any Error) -> ClientError
  ) throws {
    guard file.isFileURL else { throw restate(RequestError("not a file URL")) }
    do { draft = try DurableFile(file).draft() } catch { throw restate(error) }
    report = progress
    self.restate = restate
  }

  func nextAttempt() -> any BodyReceiver {
    lock.withLock {
      attempts += 1
      return Attempt(download: self, number: attempts)
    }
  }

  func finish(with answer: HTTPResponse) throws -> HTTPResponse {
    // Middleware may have answered by itself.
    if !answer.body.isEmpty {
      let attempt = nextAttempt()
      try attempt.begin(answer)
      _ = try attempt.receive(answer.body)
    }
    do { try lock.withLock(draft.commit) } catch { throw restate(error) }
    return HTTPResponse(status: answer.status, headers: answer.headers)
  }

  private func restart(_ attempt: Int, with head: HTTPResponse) throws {
    try change(in: attempt) {
      try draft.output.truncate(atOffset: 0)
      // The length of a compressed body is not that of the file.
      let isPlain = (head.headers["Content-Encoding"] ?? "identity") == "identity"
      let length = head.headers["Content-Length"].flatMap { Int64($0) }
      progress = DownloadProgress(received: 0, total: isPlain ? length : nil)
    }
  }

  private func append(_ piece: Data, from attempt: Int) throws {
    try change(in: attempt) {
      try draft.output.write(contentsOf: piece)
      progress.received += Int64(piece.count)
    }
  }

  /// An attempt that has been given up may still have pieces on their way.
  private func change(in attempt: Int, _ step: () throws -> Void) throws {
    let reached: DownloadProgress = try lock.withLock {
      guard attempt == attempts else { throw CancellationError() }
      do { try step() } catch { throw restate(error) }
      return progress
    }
    report?(reached)
  }
}
