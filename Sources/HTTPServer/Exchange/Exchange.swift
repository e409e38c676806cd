import Foundation
import RestRouting

/// One request and its reply: the meeting point of libmicrohttpd's callbacks and the handler's task.
///
/// Unchecked because its state is touched only on the loop's executor.
final class Exchange: @unchecked Sendable {
  enum Stage {
    /// The request line is in.
    case headers
    /// The headers are in, and the body waits for the handler to want it. Apart from the end of
    /// the request, this is the only moment at which libmicrohttpd accepts a reply.
    case held
    case uploading
    case received
    case replying
  }

  /// How much of a body is taken in before the handler asks for it.
  private static let readAhead = Daemon.bufferSize

  private let loop: EventLoop
  private let target: String
  /// Nil once the reply is sent or the client has gone.
  private var peer: Peer?
  private(set) var stage = Stage.headers
  private var task: Task<Void, Never>?
  private var upload: Upload
  private var download = Download()
  private var response: Response?
  private(set) var method: HTTPMethod?
  let begun: Uptime
  private var takesChunks = true
  /// The memory that the reply holds until it is sent.
  private(set) var replySize = 0 {
    didSet { loop.unreadReplyBytes += replySize - oldValue }
  }

  init(target: String, peer: Peer, loop: EventLoop) {
    self.target = target
    self.peer = peer
    self.loop = loop
    begun = loop.now
    upload = Upload(budget: loop.common.budget)
    peer.setDeadline(after: loop.limits.headerTimeout)
  }

  // MARK: - The connection's side

  /// Takes the next step. Returns false if the connection must be closed.
  func advance(method: UnsafePointer<CChar>, version: UnsafePointer<CChar>) -> Bool {
    guard let peer else { return false }
    switch stage {
    case .headers:
      takesChunks = strcmp(version, "HTTP/1.0") != 0
      begin(method: HTTPMethod(rawValue: String(cString: method)), peer: peer)
      if stage == .held { peer.suspend() }
    case .held where response != nil:
      peer.expectsMoreInput = true
      return reply(to: peer)
    case .held where upload.isWanted:
      stage = .uploading
      peer.setDeadline(after: loop.limits.bodyTimeout)
    case .held:
      peer.suspend()
    case .uploading:
      stage = .received
      peer.clearDeadline()
      upload.complete()
      fallthrough
    case .received:
      if response != nil { return reply(to: peer) }
      peer.park()
    case .replying:
      break
    }
    return true
  }

  func receive(_ piece: UnsafeRawBufferPointer) {
    guard let peer, !upload.hasFailed else { return }
    upload.append(piece)
    if upload.hasFailed { return peer.setDeadline(after: loop.limits.drainTimeout) }
    peer.extendDeadline(forBodyBytes: piece.count)
    // libmicrohttpd reads as soon as it is resumed, and drops the request if it finds only the
    // client's half-close. So the pause is put off until there is something more to read.
    if !upload.isWanted, upload.count > Self.readAhead,
      peer.socket.hasUnreadInput || upload.count > 4 * Self.readAhead
    {
      peer.suspend()
    }
  }

  func readStream(into buffer: UnsafeMutableRawBufferPointer) -> Download.Step {
    loop.noteProgress()
    let isFirstRead = !download.hasBegun
    let step = download.read(into: buffer)
    switch step {
    case .nothingYet:
      // The headers were held back to share a packet with a body that has not come.
      if isFirstRead { peer?.socket.flush() }
      peer?.suspend()
    case .broken: resetIfUnframed()
    case .copied, .finished: break
    }
    return step
  }

  /// Asks the handler to give up. A reply that it makes anyway is still sent; a stream is broken.
  func cancel() {
    task.take()?.cancel()
    upload.fail(.interrupted)
    download.end(cleanly: false)
    peer?.resume()
  }

  /// Called when the client has long had all that there is to send, as on a quiet feed.
  func noteNothingToSend() {
    replySize = 0
  }

  /// Without chunks, only a reset tells the client that the body was cut short.
  func resetIfUnframed() {
    if !takesChunks, download.hasBegun { peer?.socket.reset() }
  }

  /// Called once libmicrohttpd is done with the request, whether or not the reply was sent.
  func close() {
    peer = nil
    response = nil
    replySize = 0
    cancel()
  }

  private func begin(method: HTTPMethod, peer: Peer) {
    let headers = peer.requestHeaders
    let framing = Framing(headers)
    upload.expect(framing)
    self.method = method
    let isHeld =
      switch framing {
      case .length(0): false
      case .length(let length): length > Self.readAhead || headers["Expect"] != nil
      case .chunked: headers["Expect"] != nil
      case .ambiguous: true
      }
    stage = isHeld ? .held : .uploading
    peer.setDeadline(after: loop.limits.bodyTimeout)
    let request = Request(
      method: method, target: target, headers: headers, remoteAddress: peer.address,
      source: .connection(self))
    loop.runningHandlers += 1
    if let idle = peer.idleTask.take() {
      task = idle.task
      return idle.waiter.resume(returning: (self, request))
    }
    task = Task(executorPreference: loop.executor) {
      var work: IdleTask.Work? = (self, request)
      while let (exchange, request) = work {
        await exchange.answer(request)
        work = await exchange.handOverTask()
      }
    }
  }

  private func reply(to peer: Peer) -> Bool {
    guard var response else { return false }
    stage = .replying
    peer.clearDeadline()
    loop.noteQueuedReply()
    if loop.isStopping { response.headers["Connection"] = "close" }
    return response.queue(on: peer.connection, isHead: method == .head, streamingFrom: self)
  }

  // MARK: - The handler's side

  func receiveBody(_ demand: Upload.Demand) async throws(BodyError) -> ([UInt8], BodyBudget.Lease) {
    try await withTaskCancellationHandler {
      await withCheckedContinuation { waiter in update { $0.upload.want(demand, waiter: waiter) } }
    } onCancel: {
      update { $0.upload.fail(.interrupted) }
    }.get()
  }

  private func answer(_ request: Request) async {
    let response = admitted(await loop.common.handler(request).normalized, to: request)
    update { exchange in
      exchange.upload.fail(.interrupted)
      if exchange.peer != nil {
        exchange.response = response
        if case .bytes(let bytes) = response.body { exchange.replySize = bytes.count }
      }
      if exchange.stage == .uploading {
        exchange.peer?.setDeadline(after: exchange.loop.limits.drainTimeout)
      }
    }
    if case .stream(let produce) = response.body, request.method != .head {
      let isWhole = (try? await produce(BodyWriter { try await self.write($0) })) != nil
      update { $0.download.end(cleanly: isWhole) }
    }
  }

  /// Leaves the task to the connection's next request, unless it was cancelled.
  private func handOverTask() async -> IdleTask.Work? {
    await withUnsafeContinuation { waiter in
      loop.executor.perform { [self] in
        loop.runningHandlers -= 1
        guard let task = task.take(), let peer else { return waiter.resume(returning: nil) }
        peer.idleTask = IdleTask(task: task, waiter: waiter)
      }
    }
  }

  private func admitted(_ response: Response, to request: Request) -> Response {
    // Any other request may already have had its effect.
    guard let limit = loop.replyLimit, request.method == .get else { return response }
    switch response.body {
    case .empty: return response
    case .bytes(let bytes) where bytes.count <= limit: return response
    case .bytes, .stream:
      loop.count(.noRoomForReply)
      return loop.common.configuration.overloadResponse
    }
  }

  private func write(_ bytes: [UInt8]) async throws {
    try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { writer in
        update { exchange in
          // One write waits here while its producer holds another.
          if exchange.peer != nil { exchange.replySize = max(exchange.replySize, 2 * bytes.count) }
          exchange.download.append(bytes, writer: writer)
        }
      }
    } onCancel: {
      update { $0.download.end(cleanly: false) }
    }
  }

  /// Makes a change from any thread, and has the connection look at it.
  @inline(__always)
  private func update(_ change: @escaping @Sendable (Exchange) -> Void) {
    loop.executor.perform { [self] in
      change(self)
      peer?.resume()
    }
  }
}
