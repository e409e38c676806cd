import RestMapping
import RestRouting
import Testing

@Suite struct GateTests {
  @Test(arguments: ["ok", "update_after", "banana"])
  func aRevokedKeyIsRefusedAtOnceWhateverStaleSays(stale: String) async throws {
    let here = try await InMemoryServer()
    let there = try await InMemoryServer(database: here.database)
    let key = try await here.makeKey("read")
    let target = "/places/_all_docs?stale=\(stale)"
    #expect(try await there.call(.get, target, key: key.secret).status == 200)
    try await here.send(.delete, "/v1/keys/\(key.id)")
    #expect(try await there.call(.get, target, key: key.secret).status == 401)
  }

  @Test func aKeyWithAnUnknownFieldIsNotMade() async throws {
    let server = try await InMemoryServer()
    let reply = try await server.call(
      .post, "/v1/keys", ["name": "a", "role": "admin", "only": "x"])
    #expect(reply.status == 400 && reply.json["reason"]?.string?.contains("\"only\"") == true)
    #expect(try await server.send(.get, "/v1/keys")["keys"] == [])
  }

  @Test(arguments: [
    ("-250,-89,400,89", 3), ("140,-40,200,-30", 2), ("-220,-40,-160,-30", 2),
    ("185,-40,195,-30", 1),
    ("365,40,375,50", 1),
  ])
  func aWebMapsBoxIsWrapped(box: String, count: Int) async throws {
    let server = try await InMemoryServer()
    for (minor, (longitude, latitude)) in [(150.0, -35.0), (-170, -35), (8, 47)].enumerated() {
      try await server.send(
        .put, InMemoryServer.path(minor), ["longitude": .of(longitude), "latitude": .of(latitude)])
    }
    #expect(try await server.send(.get, "/v1/count?bbox=\(box)")["count"]?.int == count)
    #expect(try await server.send(.get, "/v1/changes?bbox=\(box)")["rows"]?.array?.count == count)
    #expect(try await server.call(.get, "/ogc/collections/beacons/items?bbox=\(box)").status == 400)
  }
}
