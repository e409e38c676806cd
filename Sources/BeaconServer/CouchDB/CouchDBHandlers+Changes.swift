import BeaconContract
import BeaconRegistry
import Foundation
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
  private let waits: Bool
  private let isContinuous: Bool
  let isEventSource: Bool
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
    let kind = try query.choice(.feedKind) ?? "normal"
    (waits, isEventSource) = (kind != "normal", kind == "eventsource")
    isContinuous = kind == "continuous" || kind == "eventsource"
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

  private typealias Progress = (lastSeq: Int, written: Int)
  private typealias Position = (seq: Int, epoch: UUID)

  func send(to writer: BodyWriter) async throws {
    var progress: Progress = (since, 0)
    if !isContinuous { try await writer.write(Array(#"{"results":["#.utf8)) }
    if !waits {
      try await sendStored(through: start, &progress, to: writer)
    } else {
      while let position = try await sendNews(&progress, to: writer),
        isContinuous ? progress.written < limit : progress.written == 0,
        try await waitForChange(after: position, heartbeatsTo: writer)
      {}
    }
    if isEventSource { return }
    let opening = isContinuous ? "{" : "\n],\n"
    try await writer.write(Array("\(opening)\"last_seq\":\(progress.lastSeq)}\n".utf8))
  }

  /// Returns how far it has come, or nil if the key no longer works.
  private func sendNews(_ progress: inout Progress, to output: BodyWriter) async throws -> Position?
  {
    guard let (items, position) = try await news(after: progress.lastSeq) else { return nil }
    guard let items else {
      try await sendStored(through: position.seq, &progress, to: output)
      return position
    }
    let pieceBytes = Response.pieceBytes
    var bytes: [UInt8] = []
    for item in items.prefix(limit - progress.written) {
      append(item.line(withBody: includesDocuments, render: line), item.seq, &progress, to: &bytes)
      if bytes.count >= pieceBytes { try await output.write(exchange(&bytes, with: [])) }
    }
    if !bytes.isEmpty { try await output.write(bytes) }
    return position
  }

  /// It stands apart so that a slow client pins no snapshot. A feed far behind gets no items.
  private func news(after seq: Int) async throws -> (items: [FeedItem]?, position: Position)? {
    let snapshot = try await registry.snapshot()
    guard snapshot.stillAdmits(keyHash) else { return nil }
    let recent = try await registry.feeds.items(after: seq, reaching: snapshot)
    return (recent?.items, (recent?.through ?? snapshot.updateSeq, snapshot.epoch))
  }

  /// Stopping at `end` lists each document once, even if it changes again meanwhile.
  private func sendStored(through end: Int, _ progress: inout Progress, to output: BodyWriter)
    async throws
  {
    var (after, through) = (isDescending ? 0 : progress.lastSeq, end)
    while after < through, progress.written < limit {
      let page = try await registry.documents(
        changedAfter: after, through: through, descending: isDescending,
        limit: min(limit - progress.written, Self.pageRows))
      var bytes: [UInt8] = []
      for document in page.documents {
        append(line(of: document), document.seq, &progress, to: &bytes)
      }
      try await output.write(bytes)
      guard page.mayHaveMore else { return }
      if isDescending { through = progress.lastSeq - 1 } else { after = progress.lastSeq }
    }
  }

  private func waitForChange(after position: Position, heartbeatsTo writer: BodyWriter)
    async throws -> Bool
  {
    while await !registry.feeds.waitForChange(
      after: position.seq, of: position.epoch, until: .now + (heartbeat ?? timeout))
    {
      guard heartbeat != nil, !registry.follower.isStopping, !Task.isCancelled else { return false }
      try await writer.write(
        isEventSource ? Array("event: heartbeat\ndata: \n\n".utf8) : [.newline])
    }
    return true
  }

  private func append(
    _ line: [UInt8], _ seq: Int, _ progress: inout Progress, to bytes: inout [UInt8]
  ) {
    if !isContinuous { bytes.beginRow(isFirst: progress.written == 0) }
    if isEventSource { bytes += "data: ".utf8 }
    bytes += line
    if isEventSource { bytes += "\nid: \(seq)\n".utf8 }
    if isContinuous { bytes.append(.newline) }
    progress = (seq, progress.written + 1)
  }

  private func line(of document: Document) -> [UInt8] {
    var writer = JSONWriter()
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
    return writer.bytes
  }
}
