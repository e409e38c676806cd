import BeaconContract
import Postgres
import RestMapping
import RestRouting
import Testing

@testable import BeaconRegistry

@Suite struct CoreTests {
  private let id = "00112233-4455-6677-8899-aabbccddeeff:1:2"

  private func report(to server: InMemoryServer, rssi: Int = -60) async throws {
    let sighting: JSONValue = [
      "uuid": .string(String(id.prefix(36))), "major": 1, "minor": 2, "latitude": 45,
      "longitude": 21, "rssi": .number(JSONNumber(rssi)),
    ]
    try await server.send(.post, "/v1/sightings", ["sightings": [sighting]])
  }

  private func listed(by server: InMemoryServer) async throws -> JSONValue? {
    try await server.send(.get, "/v1/beacons")["rows"]?[0]?["value"]
  }

  @Test func aWriteYieldsTheStatesBeforeAndAfter() async throws {
    let server = try await InMemoryServer()
    try await server.send(.put, "/v1/beacons/\(id)", ["name": "Door"])
    let beacon = try BeaconID(parsing: id)
    let commit = try await server.registry.writer.write { ledger in
      try ledger.lockToObserve([beacon])
      ledger.observe(beacon) { $0.reported.battery = 7 }
      return try ledger.save()
    }
    let change = try #require(commit.changes.first)
    #expect(commit.changes.count == 1 && change.seq == 2 && commit.state.updateSeq == 2)
    #expect(change.before?.beacon?.row.flags == [])
    #expect(change.after?.beacon?.row.flags == [.lowBattery])
    #expect(change.after?.beacon?.row.name == "Door")
  }

  @Test func theIndexTakesThisServersWritesWithoutReadingThemBack() async throws {
    let server = try await InMemoryServer()
    #expect(try await listed(by: server) == nil)
    try await report(to: server)
    try await server.execute("update documents set sightings = 99")
    #expect(try await listed(by: server)?["sightings"] == 1)
  }

  @Test func aSightingNeitherParsesNorRewritesTheOwnersBody() async throws {
    let server = try await InMemoryServer()
    let record: JSONValue = [
      "name": "Door", "floor": "2", "status": "planned", "latitude": 45, "longitude": 21,
      "properties": ["room": "A \"1\""],
    ]
    try await server.send(.put, "/v1/beacons/\(id)", record)
    var expected = try #require(await listed(by: server)?.object)
    try await server.execute("update documents set body = 'no JSON'")
    try await report(to: server)

    let row = try #require(await listed(by: server))
    expected["sightings"] = 1
    for name in ["first_seen", "last_seen"] { expected[name] = row[name] }
    #expect(row == .object(expected))
    let body: String = try await server.registry.pool.withConnection {
      try $0.query("select body from documents")[0].get(0)
    }
    #expect(body == "no JSON")
  }

  @Test func aSightingSeesAnEditThatItsServerHasYetToHearOf() async throws {
    let here = try await InMemoryServer()
    let there = try await InMemoryServer(database: here.database)
    try await here.send(.put, "/v1/beacons/\(id)", ["name": "Old"])
    #expect(try await listed(by: here)?["name"] == "Old")
    try await there.send(.patch, "/v1/beacons/\(id)", ["name": "New"])
    try await report(to: here)
    try await report(to: there, rssi: -61)
    try await report(to: here, rssi: -62)
    let row = try await listed(by: here)
    #expect(row?["name"] == "New" && row?["sightings"] == 3)
    #expect(try await listed(by: there) == row)
  }

  @Test func aCatalogReachesEveryServer() async throws {
    let here = try await InMemoryServer()
    let there = try await InMemoryServer(database: here.database)
    try await there.send(.get, "/v1/count")
    let issued = try await here.send(.post, "/v1/keys", ["name": "app", "role": "read"])
    let key = try #require(issued["key"]?.string)
    #expect(try await there.call(.get, "/v1/count", key: key).status == 200)
    try await here.send(.delete, "/v1/keys/\(try #require(issued["id"]))")
    #expect(try await there.call(.get, "/v1/count", key: key).status == 401)
  }

  @Test func aRealUniqueViolationIsAConflictAndIsNotTriedAgain() async throws {
    let server = try await InMemoryServer()
    try await server.execute("create sequence attempts")
    let error = await #expect(throws: PostgresError.self) {
      try await server.registry.writer.write { ledger in
        try ledger.connection.query("select nextval('attempts')")
        try ledger.connection.query("insert into registry default values")
      }
    }
    #expect(error.flatMap(APIError.init)?.status == 409)
    let attempts: Int = try await server.registry.pool.withConnection {
      try $0.query("select last_value from attempts")[0].get(0)
    }
    #expect(attempts == 1)
  }

  @Test func backupsCoverEveryTableAndCanDeferEveryForeignKey() async throws {
    let server = try await InMemoryServer()
    let (tables, immediate) = try await server.registry.pool.withConnection {
      try $0.query(
        """
        select array(select tablename::text from pg_tables where schemaname = 'public'),
          array(select conname::text from pg_constraint where contype = 'f' and not condeferrable)
        """)[0].decode(([String], [String]).self)
    }
    #expect(tables.sorted() == Backups.tables.sorted())
    #expect(immediate == [])
  }
}
