import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct DocumentTests {
  private let id = uniquePrefix()
  private var path: String { "/places/\(id)" }

  @Test func theServerAndItsDatabaseDescribeThemselves() async throws {
    let server = try await TestServer.shared()
    #expect(try await server.get("/").at("couchdb") == "Welcome")
    let browser = try await server.call("GET", "/", headers: ["Accept": "text/html,*/*;q=0.8"])
    #expect((browser.status, browser.headers["location"]) == (302, "http://localhost/map"))
    #expect(try await server.get("/_all_dbs") == ["places"])
    #expect(try await server.get("/places/").at("db_name") == "places")
    #expect(try await server.call("HEAD", "/places").status == 200)
    #expect(try await server.call("PUT", "/places").error == "412 file_exists")
    #expect(try await server.call("GET", "/other/a").reason == "no_db_file")
    let uuids = try await server.get("/_uuids?count=3").at("uuids").list.map(\.text)
    #expect(Set(uuids.filter { $0.wholeMatch(of: /[0-9a-f]{32}/) != nil }).count == 3)
    #expect(try await server.call("GET", "/_uuids?count=1001").error == "403 forbidden")
    #expect(try await server.call("POST", "/places/_ensure_full_commit").status == 201)
    for task in ["_view_cleanup", "_spatial_cleanup", "_design/main/_spatial/_compact"] {
      #expect(try await server.call("POST", "/places/\(task)").status == 202)
      let untyped = try await server.call(
        "POST", "/places/\(task)", headers: ["Content-Type": "text/plain"])
      #expect(untyped.error == "415 bad_content_type")
    }
  }

  @Test func aBodyComesBackAsItWasWritten() async throws {
    let server = try await TestServer.shared()
    let members = #""z":123456789012345678901234567890,"a":["\u0000é\n",1.0,1e400,{"_x":null}]"#
    let saved = try await server.call("PUT", path + "%2Fa+b", #"{"_id":"ignored", \#(members)}"#)
    let revision = saved.json.at("rev").text
    #expect(saved.status == 201 && revision.wholeMatch(of: /1-[0-9a-f]{32}/) != nil)
    #expect(saved.headers["location"] == "http://localhost\(path)%2Fa%20b")
    let read = try await server.call("GET", path + "%2Fa%20b")
    #expect(read.text == #"{"_id":"\#(id)/a b","_rev":"\#(revision)",\#(members)}"# + "\n")
    #expect([saved.tag, read.tag] == ["\"\(revision)\"", "\"\(revision)\""])
    let again = try await server.call("GET", path + "%2Fa+b", headers: ["If-None-Match": read.tag])
    #expect(again.status == 304)
  }

  @Test func idsThatLookAlikeAreDifferentDocuments() async throws {
    let server = try await TestServer.shared()
    let results = try await server.bulk(
      ["\u{E9}", "e\u{301}"].map { #"{"_id":"\#(id)\#($0)","loc":[-33,33]}"# })
    #expect(results.map { $0.at("ok") } == [true, true])
    #expect(try await server.get(spatial + "?bbox=-33,33,-33,33").rows.count == 2)
  }

  @Test func anUpdateNeedsTheCurrentRevisionInAnyOfThreePlaces() async throws {
    let server = try await TestServer.shared()
    let first = try await server.put(id, #"{"n":1}"#)
    let second = try await server.put(id, #"{"_rev":"\#(first)"}"#)
    let third = try await server.put("\(id)?rev=\(second)")
    let fourth = try await server.call("PUT", path, "{}", headers: ["If-Match": "\"\(third)\""])
    let current = fourth.json.at("rev").text
    #expect(current.hasPrefix("4-"))
    for query in ["", "?rev=\(third)"] {
      #expect(try await server.call("PUT", path + query, "{}").error == "409 conflict")
      #expect(try await server.call("DELETE", path + query).error == "409 conflict")
    }
    #expect(
      try await server.call("PUT", path + "?rev=\(third)", #"{"_rev":"\#(current)"}"#).status == 400
    )
    #expect(try await server.get(path + "?rev=\(first)").at("n") == 1)

    #expect(try await server.call("DELETE", path + "?rev=\(current)").status == 200)
    #expect(try await server.call("GET", path).reason == "deleted")
    #expect(try await server.call("DELETE", path + "?rev=\(current)").status == 404)
    #expect(try await server.call("GET", path + "x").reason == "missing")
    let reborn = try await server.put(id)
    #expect(
      try await server.call("PUT", path, #"{"_rev":"\#(reborn)","_deleted":true}"#).status == 200)
    #expect(try await server.put(id + "y", #"{"_rev":"\#(first)"}"#).hasPrefix("2-"))
  }

  @Test func postBatchAndDesignDocuments() async throws {
    let server = try await TestServer.shared()
    #expect(try await server.send("POST", "/places", "{}").at("id").text.count == 32)
    #expect(
      try await server.call("POST", "/places", "{}", headers: ["Content-Type": "text/plain"]).status
        == 415)
    let batched = try await server.call("PUT", path + "?batch=ok", "{}")
    #expect((batched.status, batched.json) == (202, ["ok": true, "id": "\(id)"]))
    #expect(try await server.call("HEAD", path).status == 200)
    try await server.put("_design%2F\(id)", #"{"spatial":{"points":"broken ("},"loc":[-34,34]}"#)
    #expect(try await server.get("/places/_design/\(id)").at("spatial.points") == "broken (")
    #expect(try await server.get(spatial + "?bbox=-34,34,-34,34").rows.isEmpty)
  }

  @Test func aBulkWriteAnswersInOrderAndAConflictStopsNoOther() async throws {
    let server = try await TestServer.shared()
    let doomed = try await server.put(id + "d")
    let results = try await server.bulk([
      #"{"_id":"\#(id)","n":1}"#, #"{"_id":"\#(id)","n":2}"#, "{}",
      #"{"geometry":{"type":"Polygon","coordinates":[]}}"#,
      #"{"_id":"\#(id)d","_rev":"\#(doomed)","_deleted":true}"#,
    ])
    #expect(
      results.map { $0["ok"] ?? $0.at("error") } == [true, "conflict", true, "unsupported", true])
    #expect(try await server.get(path).at("n") == 1)
    #expect(try await server.call("GET", path + "d").reason == "deleted")
    #expect(try await server.bulk([]).isEmpty)
    let malformed = batch("docs", [#"{"_id":"\#(id)e"}"#, #"{"_odd":1}"#])
    #expect(
      try await server.call("POST", "/places/_bulk_docs", malformed).error == "400 doc_validation")
    #expect(try await server.call("GET", path + "e").status == 404)
  }

  @Test func allDocumentsAreListedInByteOrderBetweenAnyBounds() async throws {
    let server = try await TestServer.shared()
    let saved = try await server.bulk(
      ["b", "é", "a", "Z", "c"].map { #"{"_id":"\#(id)\#($0)","n":1}"# })
    try await server.send("DELETE", path + "c?rev=\(saved[4].at("rev").text)")
    func key(_ suffix: String) -> String { "%22\(id)\(suffix)%22" }
    let whole = "startkey=\(key(""))&endkey=\(key("%EF%BF%B0"))"
    let expectations: KeyValuePairs<String, String> = [
      whole: "Zabé", whole + "&skip=1&limit=2": "ab", whole + "&limit=0": "",
      "key=\(key("a"))": "a", "start_key=\(key("a"))&end_key=\(key("b"))": "ab",
      "startkey=\(key("Z"))&endkey=\(key("b"))&inclusive_end=false": "Za",
      "startkey=\(key("b"))&endkey=\(key(""))&descending=True": "baZ",
      "startkey_docid=\(id)a&endkey_docid=\(id)c": "ab", "keys=[\(key("b")),\(key("Z"))]": "bZ",
    ]
    for (query, expected) in expectations {
      let ids = try await server.get("/places/_all_docs?\(query)").ids
      #expect(ids == expected.map { "\(id)\($0)" }, "\(query)")
    }
    let keys = batch("keys", ["c", "x", "a"].map { "\"\(id)\($0)\"" })
    let chosen = try await server.send("POST", "/places/_all_docs?include_docs=true", keys)
    #expect(chosen.at("rows.0.value.deleted") == true && chosen.at("rows.0")["doc"] == .null)
    #expect(chosen.at("rows.1") == ["key": "\(id)x", "error": "not_found"])
    #expect(try await chosen.at("rows.2.doc") == server.get(path + "a"))
    for name in ["startkey", "keys"] {
      let reply = try await server.call("GET", "/places/_all_docs?\(name)=a")
      #expect(reply.status == 400 && reply.reason.contains(name) && !reply.reason.contains("body"))
    }
  }

  @Test(arguments: [
    ("POST /_replicate", "Replication"), ("GET /places/_local/a", "Replication"),
    ("POST /places/_revs_diff", "Replication"), ("GET /places/a?revs=true", "replication"),
    ("PUT /places/a?new_edits=false", "replication"), ("GET /places/a/photo.jpg", "Attachments"),
    ("GET /places/_design/main/_view/all", "views"), ("POST /places/_temp_view", "views"),
    ("GET /places/_design/main/_info", "views"), ("POST /places/_compact/main", "views"),
    ("GET /places/_design/main/_spatial/_list/kml/points", "list"), ("POST /places/_find", "Mango"),
    ("GET /places/_changes?filter=main/mine", "Filter"), ("POST /_session", "sessions"),
    ("PUT /other", "Other databases"), ("DELETE /places", "Deleting the database"),
    ("COPY /places/a", "COPY"), ("GET /places/_design/main/_spatial/lines", "only spatial index"),
    ("GET /places/_design/other/_spatial/points", "only spatial index"),
    (#"PUT /places/a {"_attachments":{"a":{}}}"#, "Attachments"),
    (#"PUT /places/a {"geometry":{"type":"LineString"}}"#, "Lines and polygons"),
    (#"POST /places/_bulk_docs {"all_or_nothing":true,"docs":[]}"#, "all_or_nothing"),
  ])
  func anAbsentFeatureNamesItself(request: String, name: String) async throws {
    let parts = request.split(separator: " ").map(String.init) + ["{}"]
    let reply = try await TestServer.shared().call(
      parts[0], parts[1], parts[0] == "GET" ? "" : parts[2])
    #expect((400..<500).contains(reply.status))
    #expect(reply.reason.contains(name))
  }
}
