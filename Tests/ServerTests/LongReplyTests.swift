import RestMapping
import TestServer
import TestSupport
import Testing

@Suite(.serialized) struct LongReplyTests {
  @Test func twoHundredThousandDocumentsStreamInLittleMemory() async throws {
    let server = try await TestServer.start()
    let revision = try await server.put("first")
    let alone = try await server.call("GET", "/places/_all_docs?include_docs=true")
    // Copied in SQL for speed. With sequence numbers below zero, the index never reads them.
    try await execute(
      on: server.database,
      """
      insert into documents (id, rev, body, seq, spatial_seq, sightings, moved, shared, has_photo, authored)
      select 'copy-' || n, rev, '{"text":"' || repeat('x', 400) || '"}', -n, 0, 0, false, false, false, true
      from documents, generate_series(100001, 300000) n;
      analyze documents
      """)
    let before = try server.program.statusFigure("VmHWM")

    let connection = try await server.open("/places/_all_docs?include_docs=true")
    #expect(try await connection.readHead().status == 200)
    var bytes = 0
    while let chunk = try await connection.readChunk() { bytes += chunk.count }
    let row = """
      ,\n{"id":"copy-123456","key":"copy-123456","value":{"rev":"\(revision)"},\
      "doc":{"_id":"copy-123456","_rev":"\(revision)","text":""}}
      """
    #expect(bytes == alone.body.count + 200_000 * (row.utf8.count + 400))
    #expect(try (server.program.statusFigure("VmHWM") - before) * 1_024 < bytes / 4)
  }

  @Test func aHugeKeyIsEchoedWithoutBeingDecoded() async throws {
    let server = try await TestServer.start()
    let key = "[" + String(repeating: "[[0]],", count: 400_000) + "0]"
    let before = try server.program.statusFigure("VmHWM")
    let reply = try await server.call("POST", "/places/_all_docs", batch("keys", [key]), key: nil)
    let ending = #"{"key":\#(key),"error":"not_found"}"# + "\n]}\n"
    let isEchoed = reply.body.suffix(ending.utf8.count).elementsEqual(ending.utf8)
    #expect(isEchoed)
    #expect(try server.program.statusFigure("VmHWM") - before < 60 * 1_024)
  }

  @Test func everyListIsWholeAcrossItsPieces() async throws {
    let fleet = try await Fleet(on: .start())
    let server = fleet.server
    let padding = #""properties":{"text":"\#(String(repeating: "x", count: 2_500))"}"#
    try await fleet.register(
      (0..<1_100).map { fleet.item($0, at: Point(Double($0) / 10, 1), padding) })
    let ids = (0..<1_100).map(fleet.id)
    func listed(_ target: String, in field: String = "rows") async throws -> [String] {
      try await server.get(target).at(field).list.map { $0.at("id").text }
    }
    #expect(try await listed(spatial).sorted() == ids.sorted())
    #expect(try await listed("/v1/beacons?limit=10000") == ids)
    #expect(
      try await listed("/places/_all_docs?skip=50&descending=true")
        == Array(ids.sorted(by: >).dropFirst(50)))
    #expect(try await listed("/places/_changes", in: "results") == ids)
    #expect(try await listed("/places/_changes?descending=true", in: "results") == ids.reversed())
    let keys = batch("keys", ids.prefix(120).map { "\"\($0)\"" })
    #expect(try await server.send("POST", "/places/_all_docs", keys).ids == Array(ids.prefix(120)))
    let first = try await server.get("/v1/changes?limit=10000")
    let second = try await server.get("/v1/changes?limit=10000&since=\(first.at("update_seq"))")
    #expect([first.at("more"), second.at("more")] == [true, false])
    #expect(first.ids + second.ids == ids)
  }
}
