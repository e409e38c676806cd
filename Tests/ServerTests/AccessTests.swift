import BeaconContract
import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

@Suite(.serialized) struct AccessTests {
  /// The least that each route asks for. It is written out, so that a new route must be thought about.
  private static let routes: KeyValuePairs<String, [String]> = [
    "open": [
      "GET /", "GET /health", "GET /ready", "GET /map", "GET /map/{file}", "GET /openapi.json",
    ],
    "read": [
      "GET /metrics", "GET /v1/beacons", "GET /v1/count", "POST /v1/lookup", "GET /v1/beacons/{id}",
      "GET /v1/beacons/{id}/photo", "GET /v1/regions", "GET /v1/clusters", "GET /v1/changes",
      "GET /v1/facets",
      "POST /v1/geolocate", "GET /_all_dbs", "GET /_uuids", "GET /places", "GET /places/{docid}",
      "GET /places/_design/{name}", "GET /places/_all_docs", "POST /places/_all_docs",
      "GET /places/_changes", "POST /places/_changes", "POST /places/_ensure_full_commit",
      "GET /places/_design/main/_spatial/points", "GET /places/_design/main/_spatial/_info",
      "GET /v1/venues", "GET /v1/venues/{venue}", "GET /v1/venues/{venue}/floors/{floor}/plan",
      "GET /v1/venues/{venue}/floors/{floor}/zones", "GET /v1/venues/{venue}/survey",
      "GET /v1/venues/{venue}/floors/{floor}/coverage", "GET /v1/venues/{venue}/model",
      "GET /map/role", "GET /map/download",
      "GET /v1/gateways", "GET /v1/gateways/{gateway}",
      "GET /ogc", "GET /ogc/api", "GET /ogc/conformance", "GET /ogc/collections",
      "GET /ogc/collections/beacons", "GET /ogc/collections/beacons/schema",
      "GET /ogc/collections/beacons/items", "GET /ogc/collections/beacons/items/{id}",
    ],
    "submit": ["POST /v1/sightings", "POST /v2/geosubmit", "POST /v1/presence"],
    "editor": [
      "POST /v1/beacons", "PUT /v1/beacons/{id}", "PATCH /v1/beacons/{id}",
      "DELETE /v1/beacons/{id}", "POST /v1/beacons/{id}/photo", "DELETE /v1/beacons/{id}/photo",
      "PUT /v1/gateways/{gateway}", "PATCH /v1/gateways/{gateway}", "DELETE /v1/gateways/{gateway}",
      "PUT /v1/venues/{venue}",
      "PUT /v1/venues/{venue}/floors/{floor}", "DELETE /v1/venues/{venue}/floors/{floor}",
      "PUT /v1/venues/{venue}/floors/{floor}/plan", "DELETE /v1/venues/{venue}/floors/{floor}/plan",
      "PUT /v1/venues/{venue}/floors/{floor}/zones", "DELETE /v1/venues/{venue}/survey",
      "GET /v1/history", "GET /v1/beacons/{id}/history", "POST /v1/history/{id}/undo",
      "GET /v1/batches", "POST /v1/batches/{batch}/undo", "PATCH /v1/beacons",
      "POST /v1/beacons/{id}/replace", "POST /v1/preview",
      "DELETE /v1/beacons/{id}/radio-map", "POST /map/read",
      "POST /places", "PUT /places/{docid}", "DELETE /places/{docid}", "POST /places/_bulk_docs",
    ],
    "admin": [
      "DELETE /v1/sightings", "DELETE /v1/beacons/{id}/observations", "DELETE /v1/deleted",
      "GET /v1/jobs", "GET /v1/jobs/{job}",
      "GET /v1/beacons/{id}/track", "DELETE /v1/beacons/{id}/track",
      "GET /v1/beacons/{id}/sightings", "DELETE /v1/venues/{venue}",
      "GET /v1/keys", "POST /v1/keys", "DELETE /v1/keys/{id}", "PUT /places",
      "PUT /places/_design/{name}", "DELETE /places/_design/{name}", "POST /places/_compact",
      "GET /v1/events", "GET /v1/hooks", "POST /v1/hooks", "DELETE /v1/hooks/{id}",
      "POST /places/_view_cleanup", "POST /places/_spatial_cleanup",
      "POST /places/_design/main/_spatial/_compact",
    ],
  ]

  @Test(arguments: [false, true]) func everyRouteAsksForItsRole(isPrivate: Bool) async throws {
    let known = Self.routes.flatMap(\.value)
    try #require(Set(known).symmetricDifference(API.all.map(\.name)) == [])
    let server = try await TestServer.start(isPrivate ? ["--private"] : [])
    var keys: [String?] = [nil]
    for role in ["read", "submit", "admin"] { keys.append(try await server.makeKey(role).secret) }
    // Every placeholder has this value, so the editor is asked about its own venue.
    let name = "00112233445566778899aabbccddeeff:1:2"
    try await server.send("PUT", "/v1/venues/\(name)", "{}")
    keys.insert(try await server.makeEditor(of: name), at: 3)

    for (needed, group) in Self.routes.enumerated() {
      for route in group.value {
        let words = route.replacing(/\{\w+\}/, with: name).split(separator: " ")
        for method in words[0] == "GET" ? ["GET", "HEAD"] : [String(words[0])] {
          func refusal(of key: String?) async throws -> Int? {
            let status = try await server.call(method, String(words[1]), key: key).status
            return [401, 403, 405].contains(status) || status >= 500 ? status : nil
          }
          for (held, key) in keys.enumerated() {
            let isLetIn = held >= needed || (group.key == "read" && !isPrivate)
            let expected = isLetIn ? nil : key == nil ? 401 : 403
            #expect(try await refusal(of: key) == expected, "\(route) with role \(held)")
          }
          let checksKeys = group.key != "open" || route == "GET /"
          #expect(try await refusal(of: "wrong") == (checksKeys ? 401 : nil), "\(route)")
        }
      }
    }
    #expect(try await server.updateSeq() == 0)
  }

  @Test func everyRouteOfEditorsIsTriedOutsideTheirVenues() throws {
    let editors = try #require(Self.routes.first { $0.key == "editor" }).value
    // That one stores nothing, and reads only what any key may.
    #expect(Set(editors).symmetricDifference(ScopeTests.routesTried) == ["POST /map/read"])
  }

  @Test func aKeyTravelsInThreeWaysAndIsNeverLogged() async throws {
    let server = try await TestServer.start(["--private"])
    let secret = try await server.makeKey("read").secret
    let basic = Data("anyone:\(secret)".utf8).base64EncodedString()
    let statuses = ["bearer \(secret)": 200, "Basic \(basic)": 200, "Basic !": 401, secret: 401]
    for (header, status) in statuses {
      let reply = try await server.call("GET", "/places", headers: ["Authorization": header])
      #expect(reply.status == status && reply.headers["www-authenticate"] == nil)
      #expect(!reply.text.contains(secret))
    }
    #expect(try await server.call("POST", "/v1/geolocate?key=\(secret)", key: nil).status == 404)
    #expect(try await server.call("POST", "/v2/geosubmit?key=\(secret)", key: nil).status == 403)
    for target in ["/v1/beacons", "/places", spatial] {
      #expect(try await server.call("GET", "\(target)?key=\(secret)", key: nil).status == 401)
    }
    #expect(try await !server.call("GET", "/v1/keys").text.contains(secret))
    let log = try await server.stop().errors
    #expect(log.contains("POST /v2/geosubmit 403"))
    #expect([secret, basic, server.adminKey].allSatisfy { !log.contains($0) })
  }

  @Test func aRevokedKeyStopsAtOnceOnEveryServer() async throws {
    let first = try await TestServer.start()
    let second = try await TestServer.start(database: first.database)
    for round in 0..<5 {
      let key = try await first.makeKey("admin")
      #expect(try await second.call("GET", "/places", key: key.secret).status == 200)
      try await first.send("DELETE", key.path)
      let write = try await second.call("PUT", "/places/\(round)?stale=ok", "{}", key: key.secret)
      #expect(write.error == "401 unauthorized")
      #expect(try await first.call("DELETE", key.path).status == 404)
    }
  }

  @Test func aRequestDoesNotOutlastItsKeyByHoldingBackItsBody() async throws {
    let server = try await TestServer.shared()
    let key = try await server.makeKey("admin")
    let body = #"{"name":"a successor","role":"admin"}"#
    let connection = try await RawConnection(port: server.port)
    try await connection.send(
      "POST /v1/keys HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer \(key.secret)\r\n"
        + "Expect: 100-continue\r\nContent-Length: \(body.utf8.count)\r\n\r\n")
    #expect(try await connection.readHead().status == 100)
    try await server.send("DELETE", key.path)
    #expect(try await server.call("GET", "/v1/keys", key: key.secret).status == 401)
    try await connection.send(body)
    #expect(try await connection.readReply().error == "401 unauthorized")
  }

  @Test func aKeyNeedsANameAndAKnownRole() async throws {
    let server = try await TestServer.shared()
    let issued = try await server.call("POST", "/v1/keys", #"{"name":"gate 1","role":"submit"}"#)
    let listed = try await server.get("/v1/keys").at("keys").list.first {
      $0.at("id") == issued.json.at("id")
    }
    #expect(issued.status == 201)
    #expect([listed?.at("name"), listed?.at("role")] == ["gate 1", "submit"])
    let causes = [
      #"{"name":"a","role":"boss"}"#: "read, submit or admin", #"{"role":"read"}"#: "name",
      #"{"name":"","role":"read"}"#: "name", #"{"name":"\u0000","role":"read"}"#: "NUL",
    ]
    for (body, cause) in causes {
      let reply = try await server.call("POST", "/v1/keys", body)
      #expect(reply.status == 400 && reply.reason.contains(cause), "\(reply.text)")
    }
  }

  @Test func aKeyPastItsRateIsToldWhenToComeBack() async throws {
    let server = try await TestServer.start(["--rate-limit", "0.001"])
    let secret = try await server.makeKey("read").secret
    let refused = try await server.call("GET", "/places")
    #expect(refused.error == "429 too_many_requests" && refused.reason.contains("rate limit"))
    #expect((900...1_000).contains(refused.headers["retry-after"].flatMap { Int($0) } ?? 0))
    #expect(try await server.call("GET", "/places", key: secret).status == 200)
  }
}
