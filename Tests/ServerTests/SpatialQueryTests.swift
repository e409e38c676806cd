import RestMapping
import TestServer
import TestSupport
import Testing

/// These need a registry that nobody else writes to, and take turns so that few servers run at once.
@Suite(.serialized) struct SpatialQueryTests {
  @Test func boxesRangesAndPagesFollowGeoCouch() async throws {
    let server = try await TestServer.start()
    #expect(try await server.call("GET", spatial).text == "{\"update_seq\":0,\"rows\":[\n]}\n")
    try await server.bulk([
      #"{"_id":"a","loc":[1,2],"name":"a"}"#, #"{"_id":"e","lat":-15,"lon":175}"#,
      #"{"_id":"w","geometry":{"type":"Point","coordinates":[-175,-15]}}"#,
      #"{"_id":"n","latitude":85,"longitude":175}"#, #"{"_id":"x","loc":[500,95]}"#,
      #"{"_id":"text","loc":["1","2"]}"#,
    ])
    #expect(
      try await server.call("GET", spatial + "/?bbox=1,2,1,2").text == """
        {"update_seq":5,"rows":[
        {"id":"a","bbox":[1,2,1,2],"geometry":{"type":"Point","coordinates":[1,2]},"value":{"name":"a"}}
        ]}

        """)
    let world = "&plane_bounds=-180,-90,180,90"
    let expectations: KeyValuePairs<String, String> = [
      "": "aenwx", "bbox=1.0000000000000002,0,2,3": "", "bbox=170,-20,190,-10": "e",
      "bbox=0%2C+0,1e2,2": "a", "bbox=0,0,0,0&&bbox=0,0,999,99&include_docs=x": "anx",
      "bbox=170,-20,-170,-10" + world: "ew", "bbox=170,80,-170,-10" + world: "enw",
      "bbox=190,-20,-170,-10" + world: "w", "bbox=0,0,999,99" + world: "anx", world: "aenwx",
      "start_range=[0,0]&end_range=[175,85]": "an",
      "start_range=[null,null]&end_range=[null,0]": "ew",
      "start_range=[5,0]&end_range=[0,5]": "", "stale=update_after&bbox=0,0,5,5": "a",
    ]
    for (query, ids) in expectations {
      let all = try await server.get("\(spatial)?\(query)").ids
      #expect(all.sorted().joined() == ids, "\(query)")
      #expect(
        try await server.get("\(spatial)?\(query)&skip=1&limit=2").ids
          == Array(all.dropFirst().prefix(2)))
      #expect(
        try await server.get("\(spatial)?\(query)&count=true&limit=1").at("count").int == ids.count)
    }
    #expect(try await server.get("/places/_design%2Fmain/_spatial/points").rows.count == 5)
    let info = try await server.get("/places/_design/main/_spatial/_info")
    #expect([info.at("name"), info.at("spatial_index.update_seq")] == ["main", 5])
  }

  @Test func badQueriesGetGeoCouchsErrors() async throws {
    let server = try await TestServer.shared()
    let unreadable = [".5", "1.", "00", "%2B1", "NaN", "a"].map { "bbox=\($0),0,9,9" }
    let wrong = [
      "bbox=", "bbox=0,0,1", "bbox=[0,0,1,2]", "bbox=0,0,1e999,1", "bbox=0,0,null,null",
      "bbox=2,0,1,1", "plane_bounds=1", "count=false", "limit=0", "skip=-1", "stale=yes",
      "start_range=[0,0]", "start_range=[0]&end_range=[1,1]",
    ]
    for query in unreadable + wrong {
      let reply = try await server.call("GET", "\(spatial)?\(query)")
      #expect(
        reply.error == (wrong.contains(query) ? "400 query_parse_error" : "400 bad_request"),
        "\(query)")
      #expect(reply.reason.contains(query.prefix { $0 != "=" }), "\(query)")
    }
    for method in ["POST", "DELETE", "OPTIONS"] {
      let reply = try await server.call(method, spatial)
      #expect((reply.error, reply.headers["allow"]) == ("405 method_not_allowed", "GET,HEAD"))
    }
    let types = ["text/html, application/json": true, "application/json;q=1": false, "*/*": false]
    for (accept, isJSON) in types {
      let reply = try await server.call("GET", spatial + "?limit=0", headers: ["Accept": accept])
      #expect(
        reply.headers["content-type"] == (isJSON ? "application/json" : "text/plain; charset=utf-8")
      )
    }
  }

  @Test func theETagFollowsIndexedWritesAndKnownParameters() async throws {
    let server = try await TestServer.start()
    func query(_ more: String = "", ifNoneMatch tag: String = "\"\"") async throws
      -> RawConnection.Reply
    {
      try await server.call(
        "GET", spatial + "?bbox=0,0,5,5" + more, headers: ["If-None-Match": tag])
    }
    try await server.put("a", #"{"loc":[1,2]}"#)
    let first = try await query()
    #expect(first.headers["cache-control"] == "must-revalidate")
    #expect(try await server.call("HEAD", spatial + "?bbox=0,0,5,5").tag == first.tag)
    #expect(try await query("&limit=1").tag != first.tag)
    #expect(try await query("&count=true").headers["etag"] == nil)
    try await server.put("no-point")
    let same = try await query("&other=1", ifNoneMatch: #""x", \#(first.tag)"#)
    #expect((same.status, same.tag) == (304, first.tag))
    for form in ["*", "W/" + first.tag, first.tag.filter { $0 != "\"" }] {
      #expect(try await query(ifNoneMatch: form).text == first.text)
    }
    let revision = try await server.put("outside", #"{"loc":[50,50]}"#)
    let second = try await query(ifNoneMatch: first.tag)
    #expect((second.status, second.json.at("update_seq")) == (200, 3))
    try await server.send("DELETE", "/places/outside?rev=\(revision)")
    #expect(try await query(ifNoneMatch: second.tag).json.at("update_seq") == 4)
  }

  @Test func onlyListedOriginsMayRead() async throws {
    let server = try await TestServer.start([
      "--private", "--cors-origin", "https://App.example:443/",
    ])
    let listed = ["Origin": "https://app.example"]
    let asking = [
      "Access-Control-Request-Method": "PUT", "Access-Control-Request-Headers": "authorization",
    ]
    let preflight = try await server.call(
      "OPTIONS", "/places/a", key: nil, headers: asking.merging(listed) { $1 })
    #expect(preflight.status == 204)
    #expect(preflight.headers["access-control-allow-methods"]?.contains("PUT") == true)
    #expect(preflight.headers["access-control-allow-headers"] == "authorization")
    let refusal = try await server.call("GET", spatial, key: nil, headers: listed)
    for reply in [preflight, refusal, try await server.call("GET", spatial, headers: listed)] {
      #expect(reply.headers["access-control-allow-origin"] == "https://app.example")
      #expect(reply.headers["vary"] == "Origin")
    }
    let stranger = try await server.call(
      "GET", spatial, headers: ["Origin": "https://app.example.net"])
    let byDefault = try await TestServer.shared().call("GET", "/places", headers: listed)
    for reply in [stranger, byDefault] {
      #expect(reply.headers["access-control-allow-origin"] == nil)
    }
  }

  @Test func theIndexAgreesWithALinearScanUnderInsertsMovesAndDeletions() async throws {
    let fleet = try await Fleet(on: .start())
    let server = fleet.server
    var random = SeededGenerator(seed: 11)
    // A coarse grid makes many points coincide, and puts many on the edges of boxes.
    func anyPoint() -> Point {
      Point(
        Double(Int.random(in: -12...12, using: &random) * 15),
        Double(Int.random(in: -6...6, using: &random) * 15))
    }
    var points: [String: Point] = [:]
    var revisions: [String: String] = [:]
    for _ in 0..<25 {
      let chosen = (0..<300).shuffled(using: &random).prefix(40)
      let documents = chosen.map { number in
        let id = number < 200 ? fleet.id(number) : "place-\(number)"
        let head = #"{"_id":"\#(id)""# + (revisions[id].map { #","_rev":"\#($0)""# } ?? "")
        let point = Int.random(in: 0..<4, using: &random) == 0 ? nil : anyPoint()
        points[id] = point
        guard let point else {
          return head + (Bool.random(using: &random) ? "}" : #","_deleted":true}"#)
        }
        return head + #","loc":[\#(point.longitude),\#(point.latitude)]}"#
      }
      for result in try await server.bulk(documents) {
        try #require(result.at("ok") == true)
        revisions[result.at("id").text] = result.at("rev").text
      }
      for _ in 0..<3 { try await compare(server, with: points, from: anyPoint(), to: anyPoint()) }
    }
    // A second server reads the index whole, where the first has followed it change by change.
    let second = try await TestServer.start(database: server.database)
    let (followed, read) = try await (server.call("GET", spatial), second.call("GET", spatial))
    #expect(followed.json.rows.count == points.count)
    #expect((followed.tag, followed.text) == (read.tag, read.text))
  }

  private func compare(
    _ server: TestServer, with points: [String: Point], from corner: Point, to other: Point
  ) async throws {
    let (west, east) = (corner.longitude, other.longitude)
    let (south, north) = (
      min(corner.latitude, other.latitude), max(corner.latitude, other.latitude)
    )
    let inside = points.filter { _, point in
      let sides = [west <= point.longitude, point.longitude <= east]
      return (south...north).contains(point.latitude)
        && (west <= east ? !sides.contains(false) : sides.contains(true))
    }
    let box = "bbox=\(west),\(south),\(east),\(north)"
    let rows = try await server.get("\(spatial)?\(box)&plane_bounds=-180,-90,180,90").rows
    #expect(rows.count == inside.count)
    #expect(rows.allSatisfy { inside[$0.at("id").text] == Point(row: $0) })

    let beacons = inside.keys.filter { $0.contains(":") }.sorted()
    #expect(
      try await server.pages("/v1/beacons?\(box)&limit=40").flatMap(\.ids).sorted() == beacons)
    for route in ["count?", "clusters?zoom=3&"] {
      #expect(try await server.get("/v1/\(route)\(box)").at("count").int == beacons.count)
    }
    let distances = points.filter { $0.key.contains(":") }.map { $0.value.meters(to: corner) }
      .sorted()
    let near = try await server.get("/v1/beacons?lon=\(west)&lat=\(corner.latitude)&limit=5").rows
    #expect(near.count == 5)
    #expect(zip(near, distances).allSatisfy { abs(($0.at("distance").double ?? -1) - $1) < 0.5 })
  }
}
