import RestMapping
import TestServer
import TestSupport
import Testing

@Suite struct BeaconRecordTests {
  private let here = Point(10, 50)

  @Test func putReplacesAndPatchMerges() async throws {
    let fleet = try await Fleet()
    let (server, path) = (fleet.server, fleet.path(1))
    #expect(try await server.call("PATCH", path, "{}").error == "404 not_found")
    let record = """
      {"name":"door","latitude":50,"longitude":10,"floor":2,"status":"planned",\
      "properties":{"a":1,"b":12345678901234567890}}
      """
    let created = try await server.call("PUT", path, record)
    #expect((created.status, created.headers["location"]) == (201, "http://localhost" + path))
    #expect(
      created.json.at("value").description == """
        {"name":"door","uuid":"\(fleet.uuid)","major":1,"minor":1,"status":"planned",\
        "source":"surveyed","floor":"2","sightings":0,"properties":{"a":1,"b":12345678901234567890}}
        """)
    let repeated = try await server.call("PUT", path, record)
    #expect((repeated.status, repeated.tag) == (200, created.tag))

    let patched = try await server.send(
      "PATCH", path, #"{"floor":null,"properties":{"b":null,"c":[]}}"#)
    #expect(patched.at("value.properties") == ["a": 1, "c": []])
    #expect([patched.at("value.name"), patched.at("value.floor")] == ["door", .null])
    #expect(Point(row: patched) == here)

    let replaced = try await server.send("PUT", path, fleet.item(1, #""floor":"G""#))
    #expect(replaced["geometry"] == .null)
    #expect(replaced.at("value.name").text == fleet.id(1))
    #expect([replaced.at("value.status"), replaced.at("value.properties")] == ["active", .null])
  }

  @Test(arguments: [
    (#"{"nmae":"x"}"#, "nmae"), (#"{"latitude":1}"#, "together"),
    (#"{"status":"lost"}"#, "planned"),
    (#"{"latitude":91,"longitude":0}"#, "latitude"), (#"{"properties":[]}"#, "properties"),
    (#"{"name":5}"#, "name"), (#"{"floor":{}}"#, "floor"), ("[]", "object"),
    (#"{"minor":2}"#, "another beacon"), (#"{"uuid":"x"}"#, "another beacon"),
  ])
  func aBadRecordIsRefusedWithItsCause(body: String, cause: String) async throws {
    let fleet = try await Fleet()
    let reply = try await fleet.server.call("PUT", fleet.path(1), body)
    #expect(reply.error == "400 bad_request")
    #expect(reply.reason.contains(cause))
    #expect(try await fleet.list().rows.isEmpty)
  }

  @Test func manyAreRegisteredItemByItem() async throws {
    let fleet = try await Fleet()
    try await fleet.register([fleet.item(1, #""name":"a""#), fleet.item(2, #""name":"b""#)])
    let receipt = try await fleet.register([
      fleet.item(1, #""name":"a""#), fleet.item(70_000), fleet.item(2, at: here),
      fleet.item(3, #""name":"\u0000""#), fleet.item(4),
    ])
    #expect([receipt.at("accepted"), receipt.at("duplicates")] == [2, 1])
    #expect(receipt.at("rejected").list.map { $0.at("index") } == [1, 3])
    #expect(try await fleet.list().minors == [1, 2, 4])
    #expect(try await fleet.row(2).at("value.name") == "b")

    let items = [2, 5].map { fleet.item($0, #""name":"new""#) }.joined(separator: ",")
    try await fleet.server.send(
      "POST", "/v1/beacons", #"{"keep_existing":true,"beacons":[\#(items)]}"#)
    #expect(try await fleet.list("name=new").minors == [5])
  }

  @Test func whatAnotherRegistryObservedIsTakenOnlyForAnUnheardBeacon() async throws {
    let fleet = try await Fleet()
    try await fleet.report([fleet.item(1, at: here)])
    let summary = #""observed":{"estimate":[11,51],"accuracy":4,"sightings":9,"flags":["moved"]}"#
    try await fleet.register([fleet.item(1, summary), fleet.item(2, summary)])
    let rows = try await fleet.list().rows
    #expect(rows.map(Point.init(row:)) == [here, Point(11, 51)])
    #expect(rows.map { $0.at("value.sightings") } == [1, 9])
    #expect(try await fleet.list("flag=moved").minors == [2])
  }

  @Test func aSurveyedPositionWinsAndAFarEstimateIsFlagged() async throws {
    let fleet = try await Fleet()
    let heard = Point(10, 50.01)
    try await fleet.register([fleet.item(1, at: here), fleet.item(2, at: heard)])
    try await fleet.report(
      (0..<10).map { fleet.item(1 + $0 % 2, at: heard, observed(minutes: $0)) })
    let row = try await fleet.row(1)
    #expect(Point(row: row) == here)
    #expect(row.at("value.heard_at") == [10, 50.01])
    #expect(try await fleet.list("flag=misplaced").minors == [1])
    let freed = try await fleet.server.send(
      "PATCH", fleet.path(1), #"{"latitude":null,"longitude":null}"#)
    #expect(Point(row: freed) == heard)
    #expect([freed.at("value.source"), freed.at("value.flags")] == ["estimated", .null])
  }

  @Test func ifMatchGuardsAgainstEditsButNotAgainstSightings() async throws {
    let fleet = try await Fleet()
    func call(_ method: String, _ header: String, _ tag: String) async throws -> RawConnection.Reply
    {
      let body = method == "PUT" || method == "PATCH" ? #"{"name":"\#(method)"}"# : ""
      return try await fleet.server.call(method, fleet.path(1), body, headers: [header: tag])
    }
    #expect(try await call("PUT", "If-Match", "*").error == "412 precondition_failed")
    let first = try await call("PUT", "If-None-Match", "*").tag
    #expect(try await call("PUT", "If-None-Match", "*").status == 412)
    #expect(try await call("GET", "If-None-Match", first).status == 304)
    try await fleet.report([fleet.item(1, at: here)])
    #expect(try await call("GET", "If-None-Match", first).status == 200)
    let second = try await call("PATCH", "If-Match", first)
    #expect(second.status == 200)
    for method in ["PUT", "PATCH", "DELETE"] {
      #expect(try await call(method, "If-Match", first).status == 412)
    }
    #expect(try await call("DELETE", "If-Match", #""other", \#(second.tag)"#).status == 200)
  }

  @Test func racingPatchesOfDifferentPropertiesAllSurvive() async throws {
    let fleet = try await Fleet()
    try await fleet.register([fleet.item(1)])
    _ = try await concurrently(16) {
      try await fleet.server.send("PATCH", fleet.path(1), #"{"properties":{"p\#($0)":true}}"#)
    }
    #expect(try await fleet.row(1).at("value.properties").object?.count == 16)
  }

  @Test func aPhotoIsKnownByItsBytes() async throws {
    let fleet = try await Fleet()
    let (server, photo) = (fleet.server, fleet.path(1) + "/photo")
    let png: [UInt8] = [0x89, 0x50, 0x4E, 0x47, 13, 10, 0x1A, 10, 0, 13, 10, 45, 45, 255]
    #expect(try await server.upload(png, to: photo).status == 404)
    try await fleet.register([fleet.item(1)])
    #expect(
      try await server.upload(Array("<svg/>".utf8), to: photo).error == "415 bad_content_type")
    #expect(try await server.upload(png, to: photo, field: "file").reason.contains("\"photo\""))
    #expect(try await server.call("GET", photo).status == 404)

    #expect(try await server.upload(png, to: photo).status == 201)
    let stored = try await server.call("GET", photo, key: nil)
    #expect((stored.headers["content-type"], stored.body) == ("image/png", png))
    #expect(try await fleet.row(1).at("value.photo") == true)
    #expect(
      try await server.call("GET", photo, headers: ["If-None-Match": stored.tag]).status == 304)

    try await server.upload([0xFF, 0xD8, 0xFF, 0xE0], to: photo)
    let replaced = try await server.call("GET", photo, headers: ["If-None-Match": stored.tag])
    #expect((replaced.status, replaced.headers["content-type"]) == (200, "image/jpeg"))
    try await server.send("DELETE", photo)
    #expect(try await server.call("DELETE", photo).status == 404)
    #expect(try await fleet.row(1).at("value.photo") == .null)
  }

  @Test(arguments: [true, false])
  func deletingAlsoRemovesSightingsAndThePhoto(asDocument: Bool) async throws {
    let fleet = try await Fleet()
    let server = fleet.server
    try await fleet.report((0..<5).map { fleet.item(1, at: here, observed(minutes: $0)) })
    _ = try await server.upload([0xFF, 0xD8, 0xFF], to: fleet.path(1) + "/photo").successful()
    let revision = try await server.get(fleet.document(1)).at("_rev").text
    try await server.send(
      "DELETE", asDocument ? fleet.document(1) + "?rev=\(revision)" : fleet.path(1))
    #expect(try await server.call("GET", fleet.path(1)).error == "404 not_found")
    #expect(try await server.call("GET", fleet.document(1)).reason == "deleted")

    try await fleet.report([fleet.item(1, at: Point(11, 51), observed(minutes: 0))])
    #expect(try await Point(row: fleet.row(1)) == Point(11, 51))
    #expect(try await server.get(fleet.path(1) + "/sightings").at("sightings").list.count == 1)
    #expect(try await server.call("GET", fleet.path(1) + "/photo").status == 404)
  }
}
