import Foundation

/// One server-sent event.
public struct ServerEvent: Hashable, Sendable {
  /// Its `event` field, or else `message`.
  public let type: String
  /// Its `data` lines, joined by newlines.
  public let data: String
  /// The last `id` that the server gave, in this event or before.
  public let id: String?

  /// Makes an event.
  public init(type: String = "message", data: String, id: String? = nil) {
    self.type = type
    self.data = data
    self.id = id
  }
}

/// The events of a `text/event-stream`. The request is sent when the first is asked for.
public struct ServerEvents: AsyncSequence, Sendable {
  fileprivate let client: Client
  fileprivate let request: HTTPRequest
  fileprivate let reconnects: Bool

  /// Starts from a new request.
  public func makeAsyncIterator() -> Iterator { Iterator(self) }

  /// Gives the events in turn.
  public struct Iterator: AsyncIteratorProtocol {
    private let source: ServerEvents
    private var lines: ResponseStream.Lines.Iterator?
    private var lastID: String?
    private var delay = Duration.seconds(3)
    private var isOver = false

    fileprivate init(_ source: ServerEvents) {
      self.source = source
      lastID = source.request.headers["Last-Event-ID"]
    }

    /// The next event, or nil when the server has no more.
    public mutating func next() async throws -> ServerEvent? {
      while !isOver {
        do {
          if lines == nil { lines = try await connect()?.lines.makeAsyncIterator() }
          if let event = try await readEvent() { return event }
          isOver = lines == nil || !source.reconnects
        } catch {
          let kind = (error as? ClientError)?.kind
          guard source.reconnects, kind == .unreachable || kind == .timedOut else {
            (isOver, lines) = (true, nil)
            throw error
          }
        }
        lines = nil
        if !isOver { try await Task.sleep(for: delay) }
      }
      return nil
    }

    /// Nil for a 204, by which a server says not to come back.
    private func connect() async throws -> ResponseStream? {
      var request = source.request
      request.headers["Accept"] = request.headers["Accept"] ?? "text/event-stream"
      request.headers["Last-Event-ID"] = lastID
      let stream = try await source.client.stream(request)
      guard stream.status != 204 else { return nil }
      let type = MediaType(stream.headers["Content-Type"] ?? "no type")
      guard type == "text/event-stream" else {
        throw source.client.failure(
          .invalidResponse, "expected text/event-stream, found \(type)", request)
      }
      return stream
    }

    /// An event that the end of the stream cuts short is dropped, and so is its id.
    private mutating func readEvent() async throws -> ServerEvent? {
      var (type, data, id) = ("", [UInt8](), lastID)
      while let (line, isEnded) = try await lines?.nextBytes(), isEnded {
        if line.isEmpty {
          lastID = id
          if data.popLast() != nil {
            let text = String(decoding: data, as: UTF8.self)
            return ServerEvent(type: type.isEmpty ? "message" : type, data: text, id: id)
          }
          type = ""
        }
        let name = line.prefix { $0 != UInt8(ascii: ":") }
        var value = line.dropFirst(name.count + 1)
        if value.first == 0x20 { value.removeFirst() }
        var text: String { String(decoding: value, as: UTF8.self) }
        switch String(decoding: name, as: UTF8.self) {
        case "data": data += value + [0x0A]
        case "event": type = text
        case "id" where !value.contains(0): id = value.isEmpty ? nil : text
        case "retry": delay = UInt32(text).map { .milliseconds($0) } ?? delay
        default: break
        }
        guard data.count <= ResponseStream.Lines.maxBytes else {
          throw source.client.failure(
            .invalidResponse, "an event is larger than \(ResponseStream.Lines.maxBytes) bytes",
            source.request)
        }
      }
      return nil
    }
  }
}

extension Client {
  /// The server-sent events that answer a request.
  ///
  /// With `reconnecting`, a stream that ends, breaks or falls silent is asked for again with
  /// `Last-Event-ID`, after 3 seconds or the server's `retry`, until the server answers 204.
  public func events(_ request: HTTPRequest, reconnecting: Bool = false) -> ServerEvents {
    ServerEvents(client: self, request: request, reconnects: reconnecting)
  }
}
