import BeaconContract
import Foundation
import Gzip
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite(.serialized) struct BadInputTests {
  @Test func anUnreadableBodyIsRefusedWithItsCause() async throws {
    let fleet = try await Fleet()
    let deep = String(repeating: #"{"a":"#, count: 65) + "1" + String(repeating: "}", count: 65)
    let causes: KeyValuePairs<String, [UInt8]> = [
      "line 1, column 6": Array(#"{"a":"#.utf8), "UTF-8": Array(#"{"a":""#.utf8) + [0xFF, 34, 125],
      "object": Array("[]".utf8), "64 levels": Array(deep.utf8), "end of the text": [],
    ]
    let routes = [
      ("POST", "/v1/sightings"), ("POST", "/v1/beacons"), ("PUT", fleet.path(1)),
      ("POST", "/v1/keys"),
      ("POST", "/v1/lookup"), ("PUT", fleet.document(1)), ("POST", "/places/_bulk_docs"),
    ]
    for (method, target) in routes {
      for (cause, body) in causes {
        let reply = try await fleet.server.call(method, target, bytes: body)
        #expect(
          reply.error == "400 bad_request" && reply.reason.contains(cause),
          "\(target) \(reply.text)")
      }
    }
    for (coding, status) in ["gzip": 400, "br": 415] {
      let reply = try await fleet.server.call(
        "POST", "/v1/sightings", "{}", headers: ["Content-Encoding": coding])
      #expect(reply.status == status && reply.reason.contains("gzip"))
    }
    #expect(try await fleet.server.call("GET", "/places/%ff").reason.contains("UTF-8"))
    #expect(try await fleet.server.call("GET", "/v1/nothing").error == "404 not_found")
  }

  @Test func eachLimitIsNamedOneStepPastItAndNotAtIt() async throws {
    let fleet = try await Fleet()
    let server = fleet.server
    func check(_ name: String, status: Int = 413, _ send: (Int) async throws -> RawConnection.Reply)
      async throws
    {
      _ = try await send(0).successful()
      let refused = try await send(1)
      #expect(refused.status == status && refused.reason.contains(name), "\(refused.text)")
    }
    try await check("32 MiB") { excess in
      let body = Array(#"{"ids":[]}"#.utf8) + [UInt8](repeating: 32, count: 32 << 20 - 10 + excess)
      return try await server.call(
        "POST", "/v1/lookup", bytes: Gzip.compress(body), headers: ["Content-Encoding": "gzip"])
    }
    try await check("50000") {
      let ids = Array(repeating: "\"\(fleet.id(1))\"", count: 50_000 + $0)
      return try await server.call("POST", "/v1/lookup", batch("ids", ids))
    }
    try await check("1 MiB") {
      let text = String(repeating: "x", count: 1 << 20 - 8 + $0)
      return try await server.call("PUT", "/places/\(uniquePrefix())", #"{"a":"\#(text)"}"#)
    }
    try await check("64 levels", status: 400) {
      let nest = String(repeating: "[", count: 62 + $0) + String(repeating: "]", count: 62 + $0)
      return try await server.call(
        "PUT", fleet.path(1), #"{"latitude":-3,"longitude":-3,"properties":{"a":\#(nest)}}"#)
    }
    #expect(
      try await server.get("/v1/clusters?uuid=\(fleet.uuid)").at("clusters.0.row.id").text
        == fleet.id(1))
    try await check("10 MiB") {
      let jpeg = [0xFF, 0xD8, 0xFF] + [UInt8](repeating: 0, count: 10 << 20 - 3 + $0)
      return try await server.upload(jpeg, to: fleet.path(1) + "/photo")
    }
    let batches = [
      "/v1/sightings": "sightings", "/v1/beacons": "beacons", "/places/_bulk_docs": "docs",
      "/places/_all_docs": "keys", "/v2/geosubmit": "items", "/v1/geolocate": "bluetoothBeacons",
    ]
    for (target, field) in batches {
      let reply = try await server.call(
        "POST", target, batch(field, Array(repeating: "0", count: 50_001)))
      #expect(reply.status == 413 && reply.text.contains("50000"), "\(target)")
    }
  }

  /// Set `ODD_REQUESTS` for a longer search.
  @Test func noOddRequestGivesA5xxOrDisturbsALaterQuery() async throws {
    let fleet = try await Fleet(on: .start())
    let server = fleet.server
    var odd = OddRequests(fleet: fleet)
    let anchor = #"{"id":"anchor","bbox":[7,7,7,7]"#
    try await server.put("anchor", #"{"loc":[7,7]}"#)
    let count = Int(ProcessInfo.processInfo.environment["ODD_REQUESTS"] ?? "") ?? 1_500
    var successes = 0
    for _ in 0..<count {
      let (method, target, body, headers) = odd.next()
      let reply = try await server.call(method, target, body, headers: headers)
      try #require(
        reply.status < 500,
        "\(method) \(target) \(headers) \(body)\n\(server.program.errors.suffix(600))")
      if reply.status >= 400 { #expect(reply.json.object != nil, "\(method) \(target)") }
      if reply.status < 300, method != "GET" { successes += 1 }
    }
    #expect(successes > 100)
    let second = try await TestServer.start(database: server.database)
    let readings = [
      spatial, "/v1/beacons", "/v1/clusters", "/v1/changes", "/places/_all_docs?include_docs=true",
    ]
    for target in readings {
      let (followed, read) = try await (server.get(target), second.get(target))
      #expect(followed != .null && followed == read, "\(target)")
    }
    #expect(try await server.call("GET", spatial + "?bbox=7,7,7,7").text.contains(anchor))
  }
}
