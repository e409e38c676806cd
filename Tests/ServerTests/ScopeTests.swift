import Foundation
import RestMapping
import TestServer
import TestSupport
import Testing

/// Two venues, and a key that edits `ours`.
private struct Site {
  static let jpeg: [UInt8] = [0xFF, 0xD8, 0xFF, 1]
  static let plan = #"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 100 50"/>"#
  static let zones = #"{"type":"FeatureCollection","features":[]}"#
  static let here = Point(10.0005, 50.0002)
  static let ours = #""venue":"ours","floor":"1""#
  static let theirs = #""venue":"theirs","floor":"1""#

  let fleet: Fleet
  let key: String
  var server: TestServer { fleet.server }

  static func corners(east: Double = 0) -> String {
    let (left, right) = (10 + east, 10.001 + east)
    return #"{"corners":[[\#(left),50.0005],[\#(right),50.0005],[\#(right),50],[\#(left),50]]}"#
  }

  init() async throws {
    fleet = try await Fleet(on: .start())
    for venue in ["ours", "theirs"] {
      try await fleet.server.send("PUT", "/v1/venues/\(venue)", "{}")
      try await fleet.server.send("PUT", "/v1/venues/\(venue)/floors/1", Self.corners())
      try await fleet.server.send("PUT", "/v1/venues/\(venue)/floors/1/plan", Self.plan)
      try await fleet.server.send("PUT", "/v1/gateways/\(venue)", #"{"venue":"\#(venue)"}"#)
    }
    key = try await fleet.server.makeEditor(of: "ours")
  }

  func hear(_ minor: Int, _ place: String, times: Int = 1, key: String = TestServer.adminKey)
    async throws
  {
    let start = key == self.key ? 100 : 0
    let items = (start..<start + times).map {
      fleet.item(minor, at: Self.here, observed(minutes: $0) + (place.isEmpty ? "" : ",") + place)
    }
    #expect(try await fleet.report(items, key: key).at("accepted").int == times)
  }

  func status(_ method: String, _ target: String, _ body: String = "") async throws -> Int {
    try await server.call(method, target, body, key: key).status
  }

  func revision(_ id: String) async throws -> String {
    try await server.get("/places/\(id)").at("_rev").text
  }

  /// Nothing can change without changing this.
  func state() async throws -> [JSONValue] {
    var state: [JSONValue] = []
    for target in [
      "/places/_changes?include_docs=true", "/v1/gateways", "/v1/venues",
      "/v1/venues/theirs/survey",
    ] {
      state.append(try await server.get(target))
    }
    return state
  }
}

@Suite(.serialized) struct ScopeTests {
  private struct Attempt {
    let route: String
    var values: [String] = []
    var query = ""
    var body = ""

    var method: String { String(route.prefix { $0 != " " }) }

    var target: String {
      var values = values[...]
      return route.drop { $0 != "/" }.replacing(/\{\w+\}/) { _ in values.removeFirst() } + query
    }
  }

  /// `AccessTests` holds this to every route that such a key may call.
  static var routesTried: Set<String> {
    let all =
      attempts(onBeacon: "", at: "") + attempts(onDocument: "", at: "")
      + attemptsOnVenuesAndGateways
    return Set(all.map(\.route) + routesOfHistory)
  }

  /// A beacon of the key's own.
  private static let spare = "00112233-4455-6677-8899-aabbccddeeff:2:99"

  private static let routesOfHistory = [
    "GET /v1/history", "GET /v1/beacons/{id}/history", "GET /v1/batches",
    "POST /v1/history/{id}/undo", "POST /v1/batches/{batch}/undo",
  ]

  private static func attempts(onBeacon id: String, at revision: String) -> [Attempt] {
    attempts(onDocument: id, at: revision) + [
      Attempt(route: "POST /v1/beacons", body: #"{"beacons":[{"id":"\#(id)",\#(Site.ours)}]}"#),
      Attempt(route: "PUT /v1/beacons/{id}", values: [id], body: "{\(Site.ours)}"),
      Attempt(route: "PATCH /v1/beacons/{id}", values: [id], body: "{\(Site.ours)}"),
      Attempt(route: "PATCH /v1/beacons/{id}", values: [id], body: #"{"name":"mine"}"#),
      Attempt(route: "DELETE /v1/beacons/{id}", values: [id]),
      Attempt(route: "POST /v1/preview", body: #"{"beacons":[{"id":"\#(id)",\#(Site.ours)}]}"#),
      Attempt(
        route: "PATCH /v1/beacons", query: "?minor=\(id.suffix(1))", body: "{\(Site.ours)}"),
      Attempt(route: "POST /v1/beacons/{id}/replace", values: [id], body: #"{"with":"\#(spare)"}"#),
      Attempt(route: "POST /v1/beacons/{id}/replace", values: [spare], body: #"{"with":"\#(id)"}"#),
      Attempt(route: "POST /v1/beacons/{id}/photo", values: [id]),
      Attempt(route: "DELETE /v1/beacons/{id}/photo", values: [id]),
      Attempt(route: "DELETE /v1/beacons/{id}/radio-map", values: [id]),
    ]
  }

  private static func attempts(onDocument id: String, at revision: String) -> [Attempt] {
    let claim = #"{"_id":"\#(id)","_rev":"\#(revision)",\#(Site.ours)}"#
    let deletion = #"{"_id":"\#(id)","_rev":"\#(revision)","_deleted":true}"#
    return [
      Attempt(route: "POST /places", body: claim),
      Attempt(route: "PUT /places/{docid}", values: [id], body: claim),
      Attempt(route: "PUT /places/{docid}", values: [id], query: "?batch=ok", body: claim),
      Attempt(route: "PUT /places/{docid}", values: [id], body: deletion),
      Attempt(route: "DELETE /places/{docid}", values: [id], query: "?rev=\(revision)"),
      Attempt(route: "POST /places/_bulk_docs", body: batch("docs", [claim, deletion])),
    ]
  }

  private static var attemptsOnVenuesAndGateways: [Attempt] {
    let floor = "/v1/venues/{venue}/floors/{floor}"
    let onFloor = [
      "PUT \(floor)": Site.corners(east: 1), "DELETE \(floor)": "", "PUT \(floor)/plan": Site.plan,
      "DELETE \(floor)/plan": "", "PUT \(floor)/zones": Site.zones,
      "PUT /v1/venues/{venue}": #"{"name":"mine"}"#, "DELETE /v1/venues/{venue}/survey": "",
    ]
    var all = onFloor.map { Attempt(route: $0, values: ["theirs", "1"], body: $1) }
    all.append(Attempt(route: "PUT /v1/venues/{venue}", values: ["new"], body: "{}"))
    let edits = [
      ("theirs", #"{"venue":"ours"}"#), ("nowhere", #"{"venue":"ours"}"#),
      ("ours", #"{"venue":"theirs"}"#), ("ours", #"{"venue":null}"#),
    ]
    for (id, body) in edits {
      for method in ["PUT", "PATCH"] {
        all.append(Attempt(route: "\(method) /v1/gateways/{gateway}", values: [id], body: body))
      }
    }
    all.append(Attempt(route: "PUT /v1/gateways/{gateway}", values: ["new"], body: "{}"))
    return all
      + ["theirs", "nowhere", "unregistered"].map {
        Attempt(route: "DELETE /v1/gateways/{gateway}", values: [$0])
      }
  }

  private func expectRefusal(of attempt: Attempt, at site: Site) async throws {
    let reply =
      if attempt.route == "POST /v1/beacons/{id}/photo" {
        try await site.server.upload(Site.jpeg, to: attempt.target, key: site.key)
      } else {
        try await site.server.call(attempt.method, attempt.target, attempt.body, key: site.key)
      }
    let refusals =
      reply.status == 403 ? [reply.json] : reply.json.array ?? reply.json.at("rejected").list
    #expect(
      !refusals.isEmpty && refusals.allSatisfy { $0.at("reason").text.contains("edits only in") },
      "\(attempt.method) \(attempt.target) \(attempt.body): \(reply.text)")
  }

  @Test func nothingOutsideItsVenuesCanBeChangedOrTaken() async throws {
    let site = try await Site()
    let (fleet, server) = (site.fleet, site.server)
    try await fleet.register([
      fleet.item(1, at: Site.here, Site.theirs), fleet.item(2, at: Site.here),
      fleet.item(3, Site.theirs + #","mobile":true"#), fleet.item(4),
    ])
    try await site.hear(4, Site.ours)
    try await site.hear(5, Site.theirs)
    try await site.hear(6, "")
    try await site.hear(7, Site.theirs)
    try await site.hear(7, Site.ours, times: 5)
    for minor in 1...7 {
      try await server.upload(Site.jpeg, to: fleet.path(minor) + "/photo")
      try await site.hear(minor, Site.ours, times: 9, key: site.key)
      // Its own sightings have made every row but the first name its venue.
      #expect(try await fleet.row(minor).at("value.venue") == (minor == 1 ? "theirs" : "ours"))
    }
    try await server.send("PUT", "/v1/beacons/\(Self.spare)", "{\(Site.ours)}", key: site.key)
    try await server.put("shop", "{\(Site.ours)}")
    try await server.put("_design/old")
    try await server.send("PUT", "/v1/gateways/nowhere", "{}")
    try await server.send(
      "POST", "/v1/presence", #"{"presence":[{"gateway":"unregistered","online":true}]}"#)

    var attempts = Self.attemptsOnVenuesAndGateways
    attempts += try await Self.attempts(onDocument: "shop", at: site.revision("shop"))
    attempts += try await Self.attempts(onDocument: "_design/old", at: site.revision("_design/old"))
      .filter(\.values.isEmpty)
    for id in (1...7).map(fleet.id) {
      attempts += try await Self.attempts(onBeacon: id, at: site.revision(id))
    }
    attempts += [
      Attempt(route: "POST /places", body: "{\(Site.ours)}"),
      Attempt(route: "PUT /places/{docid}", values: [fleet.id(9)], body: #"{"_deleted":true}"#),
      // This would carry along the second beacon, whose row names the floor.
      Attempt(route: "PUT /v1/venues/ours/floors/1", body: Site.corners(east: 0.01)),
    ]
    let before = try await site.state()
    for attempt in attempts { try await expectRefusal(of: attempt, at: site) }
    #expect(try await site.state() == before)
  }

  @Test func nothingCanBeGivenAwayOrMadeElsewhere() async throws {
    let site = try await Site()
    try await site.fleet.register([site.fleet.item(1, Site.ours)])
    try await site.hear(1, Site.ours)
    let revision = try await site.revision(site.fleet.id(1))
    let before = try await site.state()
    for venue in [#""venue":"theirs""#, #""venue":null"#] {
      var attempts = [
        Attempt(route: "PATCH \(site.fleet.path(1))", body: "{\(venue)}")
      ]
      for (id, base) in [(site.fleet.id(1), #""_rev":"\#(revision)","#), (site.fleet.id(2), "")] {
        let document = #"{"_id":"\#(id)",\#(base)\#(venue)}"#
        attempts += [
          Attempt(route: "PUT /v1/beacons/\(id)", body: "{\(venue)}"),
          Attempt(route: "POST /v1/beacons", body: #"{"beacons":[{"id":"\#(id)",\#(venue)}]}"#),
          Attempt(route: "PUT /places/\(id)", body: document),
          Attempt(route: "POST /places/_bulk_docs", body: batch("docs", [document])),
        ]
      }
      for attempt in attempts { try await expectRefusal(of: attempt, at: site) }
    }
    #expect(try await site.state() == before)
  }

  @Test func itEditsAllThatIsInItsVenues() async throws {
    let site = try await Site()
    let (fleet, server) = (site.fleet, site.server)
    // New devices are often heard before they are registered: by the site, or by the installer.
    try await site.hear(2, Site.ours)
    try await site.hear(2, "", key: site.key)
    try await site.hear(3, "", key: site.key)
    try await fleet.register([fleet.item(9, Site.theirs)])
    let items = [1, 9, 2, 3].map { fleet.item($0, at: Site.here, Site.ours) }
    let receipt = try await server.send(
      "POST", "/v1/beacons", batch("beacons", items), key: site.key)
    #expect(
      receipt.at("accepted") == 3 && receipt.at("rejected").list.map { $0.at("index") } == [1])

    try await server.send(
      "POST", "/v1/presence", #"{"presence":[{"gateway":"fresh","online":true}]}"#)
    #expect(
      try await server.upload(Site.jpeg, to: fleet.path(1) + "/photo", key: site.key).status == 201)
    let floor = "/v1/venues/ours/floors/1"
    let revision = try await site.revision(fleet.id(3))
    let steps = [
      ("PUT", fleet.document(3), #"{"_rev":"\#(revision)","name":"door",\#(Site.ours)}"#),
      ("PUT", fleet.document(4), "{\(Site.ours)}"), ("PATCH", fleet.path(1), #"{"name":"desk"}"#),
      ("DELETE", fleet.path(1) + "/photo", ""), ("DELETE", fleet.path(2) + "/radio-map", ""),
      ("DELETE", fleet.path(2), ""), ("PUT", "/v1/venues/ours", #"{"name":"East wing"}"#),
      ("PUT", floor, Site.corners(east: 0.01)), ("PUT", floor + "/plan", Site.plan),
      ("PUT", floor + "/zones", Site.zones), ("DELETE", floor + "/plan", ""),
      ("DELETE", "/v1/venues/ours/survey", ""), ("DELETE", floor, ""),
      ("PUT", "/v1/gateways/new", "{\(Site.ours)}"),
      ("PATCH", "/v1/gateways/fresh", "{\(Site.ours)}"),
      ("DELETE", "/v1/gateways/ours", ""),
    ]
    for (method, target, body) in steps {
      try await server.send(method, target, body, key: site.key)
    }
    let moved = try await fleet.row(1)
    #expect(moved.at("value.name") == "desk")
    #expect(abs((moved.at("geometry.coordinates.0").double ?? 0) - 10.0105) < 1e-5)
  }

  @Test func itSeesAndUndoesOnlyWhatHappenedInsideItsVenues() async throws {
    let site = try await Site()
    let (fleet, server) = (site.fleet, site.server)
    // One batch of an admin's: 1 comes into the venue, 2 leaves it, 3 and 4 stay out and 5 stays in.
    try await fleet.register(
      [1, 3].map { fleet.item($0, Site.theirs) } + [2, 5].map { fleet.item($0, Site.ours) }
        + [fleet.item(4)])
    try await site.hear(4, Site.ours, key: site.key)
    try await fleet.register(
      [fleet.item(1, Site.ours), fleet.item(2, Site.theirs)]
        + (3...5).map { fleet.item($0, #""name":"renamed""#) })
    try await server.send("DELETE", fleet.path(3))
    let changes = try await server.get("/v1/history").at("changes").list
    let seen = try await server.send("GET", "/v1/history", key: site.key).at("changes").list
    #expect(seen.map { $0.at("document").text } == [5, 5, 2].map(fleet.id))
    for minor in [1, 3, 4] {
      let own = try await server.send("GET", fleet.path(minor) + "/history", key: site.key)
      #expect(own.at("changes") == [])
    }
    #expect(try await server.send("GET", "/v1/batches", key: site.key).at("batches") == [])

    let before = try await site.state()
    for change in changes where change.at("document").text != fleet.id(5) {
      // It may see how the second was registered, but that one is another's now.
      let status = try await site.status("POST", "/v1/history/\(change.at("id"))/undo")
      #expect(status == (seen.contains(change) ? 403 : 404), "\(change)")
    }
    #expect(try await site.state() == before)
    let batch = try #require(seen.first).at("batch").text
    let undone = try await server.send("POST", "/v1/batches/\(batch)/undo", key: site.key)
    let after = try await site.state()
    #expect(undone.at("changed") == 1)
    #expect(
      after[0].at("results").list.filter { !before[0].at("results").list.contains($0) }.map {
        $0.at("id").text
      } == [fleet.id(5)])
  }

  @Test func itReplacesADeviceAndUndoesItsOwnWork() async throws {
    let site = try await Site()
    let (fleet, server) = (site.fleet, site.server)
    try await fleet.register([fleet.item(1, at: Site.here, Site.ours + #","name":"door""#)])
    try await site.hear(2, Site.ours)
    let new = try await server.send(
      "POST", fleet.path(1) + "/replace", #"{"with":"\#(fleet.id(2))"}"#, key: site.key)
    #expect(new.at("value.name") == "door")
    let batch = try await server.send("GET", "/v1/batches", key: site.key).at("batches.0.id").text
    let undone = try await server.send("POST", "/v1/batches/\(batch)/undo", key: site.key)
    #expect(undone.at("changed") == 2)
    #expect(try await fleet.row(1).at("value.status") == "active")
    #expect(try await fleet.list("registered=false").minors == [2])
  }

  @Test func aNewVenueWithAnOldIDIsNotItsOwn() async throws {
    let site = try await Site()
    try await site.server.send("DELETE", "/v1/venues/ours")
    #expect(try await site.status("PUT", "/v1/venues/ours", "{}") == 403)
    try await site.server.send("PUT", "/v1/venues/ours", "{}")
    #expect(try await site.status("PUT", site.fleet.path(1), "{\(Site.ours)}") == 403)
    #expect(try await site.server.get("/v1/keys").at("keys.0.edits") == [])
  }
}
