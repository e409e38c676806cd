import BeaconContract
import BeaconRegistry
import HTTPServer
import RestMapping
import RestRouting

extension CouchDBHandlers {
  static let changes = Routes.changes.map { route in
    Handler(route) { call, _ in
      // Some clients POST their filter's arguments. Reading them keeps the connection usable.
      if call.request.method == .post { _ = try await call.body(limit: Limits.documentBytes) }
      let feed = try Feed(call, now: await call.snapshot().updateSeq)
      return call.json(
        .stream { writer in try await offloaded { try await feed.send(to: writer) } },
        headers: feed.isEventSource ? ["Content-Type": "text/event-stream; charset=utf-8"] : [:])
    }
  }
}

/// One `_changes` reply. While it waits it holds neither a thread nor a database connection.
private struct Feed: Sendable {
  private let registry: Registry
  private let keyHash: Key.Hash?
  private let start: Int
  private let since: Int
  private let limit: Int
  private let kind: String
  private let isDescending: Bool
  private let includesDocuments: Bool
  private let timeout: Duration
  private let heartbeat: Duration?

  private static let pageRows = 1_000
  private static let longestWait = Limits.waitSeconds * 1_000

  init(_ call: Call, now: Int) throws {
    let query = call.query
    guard query["filter"] ?? "" == "" else {
      throw APIError.unsupported("Filter functions are not supported.")
    }
    registry = call.registry
    keyHash = call.keyHash
    start = now
    kind = try query.choice(.feedKind) ?? "normal"
    isDescending = try query.boolean(.descending) ?? false
    // A browser that reconnects sends the same address, and says there how far it had come.
    let resumed = kind == "eventsource" ? call.request.headers["Last-Event-ID"] : nil
    since = try resumed.flatMap { Int($0) } ?? query.sequenceNumber() ?? now
    limit = max(1, try query.integer(.rowLimit) ?? .max)
    includesDocuments = try query.boolean(.includeDocs) ?? false
    timeout = .milliseconds(min(try query.integer(.timeout) ?? .max, Self.longestWait))
    let interval = query[.heartbeat] == "true" ? .max : try query.integer(.heartbeat)
    heartbeat = interval.map { .milliseconds(min(max($0, 10), Self.longestWait)) }
    guard !isDescending || kind == "normal" else {
      throw APIError.badRequest("descending cannot be used with a feed that waits.")
    }
  }

  var isEventSource: Bool { kind == "eventsource" }
  private var isContinuous: Bool { kind == "continuous" || isEventSource }

  func send(to writer: BodyWriter) async throws {
    var progress = (lastSeq: since, written: 0)
    var reached = start
    if !isContinuous { try await writer.write(Array(#"{"results":["#.utf8)) }
    while true {
      try await sendChanges(through: reached, &progress, to: writer)
      let waits =
        isContinuous ? progress.written < limit : kind == "longpoll" && progress.written == 0
      guard waits, try await waitForChange(from: reached, heartbeatsTo: writer) else { break }
      let snapshot = try await registry.snapshot()
      guard snapshot.stillAdmits(keyHash) else { break }
      reached = snapshot.updateSeq
    }
    if isEventSource { return }
    let opening = isContinuous ? "{" : "\n],\n"
    try await writer.write(Array("\(opening)\"last_seq\":\(progress.lastSeq)}\n".utf8))
  }

  /// Stopping at `end` lists each document once, even if it changes again meanwhile.
  private func sendChanges(
    through end: Int, _ progress: inout (lastSeq: Int, written: Int), to output: BodyWriter
  ) async throws {
    var (after, through) = (isDescending ? 0 : progress.lastSeq, end)
    while after < through, progress.written < limit {
      let page = try await registry.documents(
        changedAfter: after, through: through, descending: isDescending,
        limit: min(limit - progress.written, Self.pageRows))
      var writer = JSONWriter()
      for document in page.documents {
        if !isContinuous { writer.bytes.beginRow(isFirst: progress.written == 0) }
        if isEventSource { writer.raw("data: ") }
        write(document, to: &writer)
        if isEventSource { writer.raw("\nid: \(document.seq)\n".utf8) }
        if isContinuous { writer.raw("\n") }
        progress = (document.seq, progress.written + 1)
      }
      try await output.write(writer.bytes)
      guard page.mayHaveMore else { return }
      if isDescending { through = progress.lastSeq - 1 } else { after = progress.lastSeq }
    }
  }

  private func waitForChange(from seq: Int, heartbeatsTo writer: BodyWriter) async throws -> Bool {
    let follower = registry.follower
    while await !follower.waitForChange(from: seq, until: .now + (heartbeat ?? timeout)) {
      guard heartbeat != nil, !follower.isStopping, !Task.isCancelled else { return false }
      try await writer.write(
        isEventSource ? Array("event: heartbeat\ndata: \n\n".utf8) : [.newline])
    }
    return true
  }

  private func write(_ document: Document, to writer: inout JSONWriter) {
    writer.raw(#"{"seq":"#)
    writer.number(document.seq)
    writer.raw(#","id":"#)
    writer.string(document.id.text)
    writer.raw(#","changes":[{"rev":"#)
    writer.revision(of: document)
    writer.raw("}]")
    if document.body == nil { writer.raw(#","deleted":true"#) }
    if includesDocuments {
      writer.raw(#","doc":"#)
      writer.document(document)
    }
    writer.raw("}")
  }
}
