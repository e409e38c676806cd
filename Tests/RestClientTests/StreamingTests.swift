import Foundation
import RestClient
import TestSupport
import Testing

private let eventHead = "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"

struct DownloadTests {
  let folder: TemporaryDirectory
  var file: URL { folder["file"] }
  var names: [String] {
    get throws { try FileManager.default.contentsOfDirectory(atPath: folder.url.path) }
  }
  var contents: String { get throws { try String(contentsOf: file, encoding: .utf8) } }

  init() throws { folder = try TemporaryDirectory() }

  /// In a process of its own, since a peak belongs to a process.
  @Test func aGigabyteTakesLittleMemoryEvenWhenTheDiskStalls() async {
    await #expect(processExitsWith: .success) {
      func peakMebibytes() throws -> Int {
        let status = try String(contentsOfFile: "/proc/self/status", encoding: .utf8)
        return try #require(status.firstMatch(of: /VmHWM:\s*(\d+)/).flatMap { Int($0.1) }) / 1024
      }
      let server = try LoopbackServer { request in
        .writing { write in
          let count = request.target == "/large" ? 1024 : 1
          let piece = String(repeating: "x", count: 1 << 20)
          _ = write("HTTP/1.1 200 OK\r\nContent-Length: \(count << 20)\r\n\r\n")
          for _ in 0..<count where write(piece) {}
        }
      }
      let folder = try TemporaryDirectory()
      try await Client(server.url).download("small", to: folder["file"])
      let before = try peakMebibytes()
      try await Client(server.url).download("large", to: folder["file"]) {
        if $0.received == 0 { sleep(2) }
      }
      #expect(try peakMebibytes() - before < 16)
      #expect(try FileHandle(forReadingFrom: folder["file"]).seekToEnd() == 1 << 30)
    }
  }

  @Test func aDownloadPassesThroughMiddlewareAndRedirectsAndStartsAfreshWhenRetried() async throws {
    let tries = Recorder<Void>()
    let server = try LoopbackServer { request in
      guard request.target == "/there" else { return .answer(302, "moved", ["Location": "there"]) }
      return tries.add(()) == 0
        ? .raw("HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\na long false start")
        : .answer(200, "whole", ["ETag": "1"])
    }
    let client = Client(
      server.url, middleware: [.retry(firstDelay: .zero), .bearer("k"), ResponseCache()])
    let progress = Recorder<DownloadProgress>()
    for _ in 0..<2 {
      let head = try await client.download("here", to: file) { progress.add($0) }
      #expect(try contents == "whole" && names == ["file"] && head.headers["ETag"] == "1")
    }
    #expect(progress.all.last?.received == 5 && progress.all.last?.fraction == 1)
    #expect(server.requests.all.allSatisfy { $0.headers["If-None-Match"] == nil })
    #expect(server.requests.all.last?.headers["Authorization"] == "Bearer k")
  }

  @Test func aFailureLeavesTheOldFileAndNoOther() async throws {
    let server = try LoopbackServer { request in
      switch request.target {
      case "/cut": .raw("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nnew")
      case "/slow": .trickle
      default: .answer(404, "gone")
      }
    }
    try Data("old".utf8).write(to: file)
    let client = Client(server.url)
    #expect(await failure { try await client.download("cut", to: file) }?.kind == .unreachable)
    #expect(await failure { try await client.download("", to: file) }?.response?.text == "gone")
    let below = file.appending(path: "below")
    #expect(await failure { try await client.download("", to: below) }?.kind == .storage)
    let progress = Recorder<DownloadProgress>()
    let task = Task { try await client.download("slow", to: file) { progress.add($0) } }
    try await eventually { progress.all.count > 1 }
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
    #expect(try contents == "old" && names == ["file"])
  }

  /// In a process of its own, since other tests hold up the session that all clients share.
  @Test(arguments: [0, 3] as [UInt32])
  func theTimeoutIsForSilence(diskStallSeconds: UInt32) async {
    await #expect(processExitsWith: .success) { [diskStallSeconds] in
      let server = try LoopbackServer { _ in
        .writing { write in
          _ = write("HTTP/1.1 200 OK\r\n\r\n")
          for _ in 0..<150 where write("x") { usleep(20_000) }
          sleep(30)
        }
      }
      var client = Client(server.url)
      client.timeout = .seconds(2)
      let (folder, progress) = (try TemporaryDirectory(), Recorder<DownloadProgress>())
      let error = await failure {
        try await client.download("", to: folder["file"]) {
          if progress.add($0) == 0 { sleep(diskStallSeconds) }
        }
      }
      #expect(error?.kind == .timedOut && error?.reason == "no more of the answer within 2 s")
      #expect(progress.all.last?.received == 150 && progress.all.last?.total == nil)
    }
  }

  @Test func aStubServesADownloadAndAStream() async throws {
    let client = Client.scripted { _, _ in HTTPResponse(200, "a\nb") }
    try await client.download("", to: file)
    let lines = try await client.stream(HTTPRequest(.get, "")).lines.reduce([]) { $0 + [$1] }
    #expect(try contents == "a\nb" && lines == ["a", "b"])
  }
}

struct StreamTests {
  let root = HTTPRequest(.get, "")

  @Test(.timeLimit(.minutes(1)))
  func aStreamIsReadWhileOpenHoldsNoTurnAndClosesWhenLetGo() async throws {
    let server = try LoopbackServer { request in
      guard request.target == "/" else { return .answer(200) }
      return .writing { write in
        _ = write("HTTP/1.1 200 OK\r\nA: 1\r\n\r\n")
        while write("line\n") { usleep(20_000) }
      }
    }
    let client = Client(server.url, middleware: [RequestQueue(limit: 1)])
    func readOneLine() async throws {
      let stream = try await client.stream(root)
      try await client.post("other")
      #expect(try await stream.lines.first { _ in true } == "line" && stream.headers["A"] == "1")
    }
    try await readOneLine()
    try await eventually { server.closures.all.count == 2 }
  }

  @Test func cancellingTheReaderThrowsAndClosesTheConnection() async throws {
    let server = try LoopbackServer { _ in .trickle }
    let stream = try await Client(server.url).stream(root)
    let task = Task { for try await _ in stream {} }
    task.cancel()
    await #expect(throws: CancellationError.self) { try await task.value }
    try await eventually { server.closures.all.count == 1 }
    withExtendedLifetime(stream) {}
  }

  @Test func aRefusalIsRetriedButABrokenBodyIsAnError() async throws {
    let tries = Recorder<Void>()
    let server = try LoopbackServer { _ in
      tries.add(()) == 0
        ? .answer(503, "busy") : .raw("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\na\nb")
    }
    let client = Client(server.url, middleware: [.retry(firstDelay: .zero)])
    var lines = try await client.stream(root).lines.makeAsyncIterator()
    #expect(try await lines.next() == "a")
    #expect(await failure { try await lines.next() as Any }?.kind == .unreachable)
    #expect(tries.all.count == 2)
  }

  @Test func onlyWhatIsUnreadCountsAgainstTheLimit() async throws {
    let read = Recorder<Void>()
    let server = try LoopbackServer { _ in
      .writing { write in
        _ = write("HTTP/1.1 200 OK\r\n\r\n")
        for line in 0..<5 where write("12345\n") { while read.all.count <= line { usleep(1000) } }
        _ = write("much too long")
      }
    }
    let client = Client(server.url, transport: URLSessionTransport(maxResponseBytes: 10))
    let error = await failure {
      try await client.stream(root).lines.contains { _ in read.add(()) < 0 }
    }
    #expect(error?.reason == "the unread part of the stream is larger than 10 bytes")
    #expect(read.all.count == 5)
  }

  @Test func eventsAreTheSameWhereverTheBodyIsCut() async throws {
    let body =
      "\u{FEFF}data: é\r\ndata:  b\r\n\r\n: note\n\nevent: x\rid: 7\rdata\r\revent: lost\n\n"
      + "data:c:d\nother: 1\n\nid\ndata: e\n\ndata: cut short\n"
    let expected = [
      ServerEvent(data: "é\n b"), ServerEvent(type: "x", data: "", id: "7"),
      ServerEvent(data: "c:d", id: "7"), ServerEvent(data: "e"),
    ]
    for size in 1...body.utf8.count {
      let client = Client.scripted { request, _ in
        let head = HTTPResponse(200, "", ["Content-Type": "text/event-stream; charset=utf-8"])
        try request.receiver?.begin(head)
        for start in stride(from: 0, to: body.utf8.count, by: size) {
          _ = try request.receiver?.receive(Data(body.utf8.dropFirst(start).prefix(size)))
        }
        return head
      }
      #expect(try await client.events(root).reduce([]) { $0 + [$1] } == expected)
    }
  }

  @Test func eventsResumeFromTheLastWholeOneUntilA204() async throws {
    let server = try LoopbackServer { request in
      switch request.headers["Last-Event-ID"] {
      case nil: .raw(eventHead + "retry: 5\nid: 1\ndata: a\n\nid: 2\ndata: cut")
      case "1": .raw(eventHead + "id: 2\ndata: b\n\n")
      default: .answer(204)
      }
    }
    let events = Client(server.url).events(root, reconnecting: true)
    #expect(try await events.reduce("") { $0 + $1.data } == "ab")
    #expect(server.requests.all.last?.headers["Accept"] == "text/event-stream")
  }

  @Test func whatIsNoEventStreamIsAnErrorEvenWhenReconnecting() async throws {
    let server = try LoopbackServer {
      .answer($0.target == "/" ? 200 : 403, "<p>", ["Content-Type": "text/html"])
    }
    for (path, reason) in [
      ("", "expected text/event-stream, found text/html"), ("a", "the server answered 403"),
    ] {
      let events = Client(server.url).events(HTTPRequest(.get, path), reconnecting: true)
      #expect(await failure { try await events.contains { _ in false } }?.reason == reason)
    }
  }
}
