import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite(.serialized) struct FeedTests {
  private let feed = "/places/_changes"

  @Test func eachDocumentIsListedOnceAtItsLatestChange() async throws {
    let server = try await TestServer.start()
    let first = try await server.put("a")
    let kept = try await server.put("b", #"{"n":1}"#)
    let gone = try await server.send("DELETE", "/places/a?rev=\(first)").at("rev").text
    #expect(
      try await server.call("GET", feed + "?include_docs=true").text == """
        {"results":[
        {"seq":2,"id":"b","changes":[{"rev":"\(kept)"}],"doc":{"_id":"b","_rev":"\(kept)","n":1}},
        {"seq":3,"id":"a","changes":[{"rev":"\(gone)"}],"deleted":true,\
        "doc":{"_id":"a","_rev":"\(gone)","_deleted":true}}
        ],
        "last_seq":3}

        """)
    let expectations: KeyValuePairs<String, String> = [
      "since=2": "a 3", "since=now": " 3", "since=9": " 9", "limit=0": "b 2",
      "descending=true": "ab 2", "feed=longpoll": "ba 3", "feed=longpoll&since=3&timeout=20": " 3",
    ]
    for (query, expected) in expectations {
      let reply = try await server.send("POST", "\(feed)?\(query)", "{}")
      let ids = reply.at("results").list.map { $0.at("id").text }.joined()
      #expect("\(ids) \(reply.at("last_seq"))" == expected, "\(query)")
    }
    let info = try await server.get("/places")
    #expect(["doc_count", "doc_del_count", "update_seq"].map(info.at) == [1, 1, 3])
    let all = try await server.get("/places/_all_docs?startkey=%22c%22")
    #expect(all == ["total_rows": 1, "offset": 1, "rows": []])

    #expect(try await server.call("GET", "/places/a?rev=\(first)").status == 200)
    #expect(try await server.call("POST", "/places/_compact").status == 202)
    #expect(try await server.call("GET", "/places/a?rev=\(first)").status == 404)
  }

  @Test func waitingFeedsHearOfAWriteOnAnotherServer() async throws {
    let server = try await TestServer.start()
    let fleet = try await Fleet(on: .start(database: server.database))
    let silent = try await server.call("GET", feed + "?feed=continuous&timeout=20")
    #expect(silent.text == "{\"last_seq\":0}\n")
    #expect(try await server.get("/v1/changes?wait=1").rows.isEmpty)

    let continuous = try await server.open(feed + "?feed=continuous&heartbeat=20&timeout=1")
    #expect(try await continuous.readHead().headers["transfer-encoding"] == "chunked")
    for _ in 0..<3 { #expect(try await continuous.readChunk() == [10]) }
    let longpoll = try await server.open(feed + "?feed=longpoll")
    let native = try await server.open("/v1/changes?since=0&wait=60")
    try await server.waitForFeeds(3)
    try await fleet.report([fleet.item(1, at: Point(10, 50))])

    #expect(try await longpoll.readReply().json.at("results.0.id").text == fleet.id(1))
    #expect(try await native.readReply().json.ids == [fleet.id(1)])
    var line: [UInt8] = [10]
    while line == [10] { line = try #require(await continuous.readChunk()) }
    #expect(try JSONNode(parsing: line).value.at("seq") == 1 && line.last == 10)
  }

  @Test func anEventSourceResumesFromItsLastEvent() async throws {
    let server = try await TestServer.start()
    for id in ["a", "b"] { try await server.put(id) }
    let reply = try await server.call(
      "GET", feed + "?feed=eventsource&timeout=1", headers: ["Last-Event-ID": "1"])
    #expect(reply.headers["content-type"] == "text/event-stream; charset=utf-8")
    #expect(reply.text.wholeMatch(of: /data: \{"seq":2,"id":"b",.*\}\nid: 2\n\n/) != nil)
  }

  @Test func gdalsDriverGetsTheAnswersThatItLooksFor() async throws {
    let reply = try await TestServer.start().call("GET", "/places/_all_dbs")
    #expect(reply.headers["server"]?.hasPrefix("CouchDB") == true)
    #expect(reply.error == "404 not_found" && reply.reason == "missing")
  }

  @Test func aFeedHearsOfAPhotoThatIsReplaced() async throws {
    let fleet = try await Fleet(on: .start())
    try await fleet.register([fleet.item(1)])
    for seq in 1...2 {
      let form =
        Array("--x\r\nContent-Disposition: form-data; name=\"photo\"\r\n\r\n".utf8)
        + [0xFF, 0xD8, 0xFF, UInt8(seq)] + "\r\n--x--\r\n".utf8
      try await fleet.server.call(
        "POST", "/v1/beacons/\(fleet.id(1))/photo", bytes: form,
        headers: ["Content-Type": "multipart/form-data; boundary=x"])
      #expect(try await fleet.server.get("/v1/changes?since=\(seq)").ids == [fleet.id(1)])
    }
  }

  @Test func aFeedEndsWhenItsClientGoes() async throws {
    let server = try await TestServer.start()
    let connection = try await server.open(feed + "?feed=continuous&heartbeat=true")
    try await server.waitForFeeds(1)
    await connection.close()
    try await server.waitForFeeds(0)
  }

  @Test func aFeedEndsWhenItsKeyIsRevoked() async throws {
    let fleet = try await Fleet(on: .start(["--private"]))
    let key = try await fleet.server.makeKey("read")
    let continuous = try await fleet.server.open(feed + "?feed=continuous&limit=1", key: key.secret)
    let native = try await fleet.server.open("/v1/changes?wait=60", key: key.secret)
    try await fleet.server.waitForFeeds(2)
    try await fleet.server.send("DELETE", key.path)
    try await fleet.register([fleet.item(1)])
    #expect(try await continuous.readReply().text == "{\"last_seq\":0}\n")
    #expect(try await native.readReply().error == "401 unauthorized")
  }

  @Test func aThousandIdleFeedsLeaveQueriesAnsweringAndAWriteWakesThemAll() async throws {
    try raiseOpenFileLimit()
    let server = try await TestServer.start()
    var feeds: [RawConnection] = []
    for _ in 0..<1_000 {
      feeds.append(try await server.open(feed + "?feed=longpoll&heartbeat=true"))
    }
    try await server.waitForFeeds(1_000)
    #expect(try await server.get(spatial).rows.isEmpty)
    #expect(try await server.get("/places/_all_docs").rows.isEmpty)
    #expect(try server.program.statusFigure("Threads") < 100)
    try await server.put("news")
    for connection in feeds {
      try #require(await connection.readReply().json.at("results.0.id") == "news")
    }
  }

  @Test func ofSixteenRacingWritesExactlyOneWins() async throws {
    let first = try await TestServer.start()
    let servers = [first, try await TestServer.start(database: first.database)]
    var base = ""
    for _ in 0..<5 {
      let replies = try await concurrently(16) { [base] in
        try await servers[$0 % 2].call("PUT", "/places/contested", #"{\#(base)"writer":\#($0)}"#)
      }
      #expect(replies.map(\.status).sorted() == [201] + Array(repeating: 409, count: 15))
      let revision = try await first.get("/places/contested").at("_rev")
      #expect(replies.contains { $0.json.at("rev") == revision })
      base = #""_rev":\#(revision),"#
    }
  }

  @Test func aReaderBesideEightWritersMissesNothing() async throws {
    let reader = try await TestServer.start()
    let servers = [reader, try await TestServer.start(database: reader.database)]
    async let written = concurrently(8) { writer in
      let ids = (0..<50).map { "\(writer)-\($0)" }
      for id in ids { try await servers[writer % 2].put(id) }
      return ids
    }
    var seen: [String] = []
    var since = 0
    try await eventually {
      let page = try await reader.get(feed + "?feed=longpoll&timeout=1000&since=\(since)")
      seen += page.at("results").list.map { $0.at("id").text }
      since = page.at("last_seq").int ?? since
      return since >= 400
    }
    #expect(try await seen.sorted() == written.joined().sorted())
  }

  private func raiseOpenFileLimit() throws {
    var limit = rlimit()
    let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
    try #require(getrlimit(resource, &limit) == 0)
    limit.rlim_cur = max(limit.rlim_cur, min(limit.rlim_max, 8_192))
    try #require(setrlimit(resource, &limit) == 0)
  }
}
