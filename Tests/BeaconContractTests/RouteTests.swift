import BeaconContract
import Foundation
import RestRouting
import TestSupport
import Testing

@Suite struct RouteTests {
  @Test func everyTypedRouteParsesWhatItPrints() throws {
    var trip = RoundTrip()
    for route in [
      API.beacon.erased, API.replaceBeacon.erased, API.editBeacon.erased,
      API.deleteBeacon.erased, API.photo.erased, API.uploadPhoto.erased, API.deletePhoto.erased,
      API.Surveys.resetRadioMap.erased,
    ] {
      try trip.check(route) { $0.beaconID() }
    }
    for route in [
      API.report.erased, API.register.erased, API.lookUp.erased, API.listKeys.erased,
      API.createKey.erased, API.geosubmit.erased, API.geolocate.erased, API.health.erased,
      API.ready.erased, API.metrics.erased,
    ] {
      try trip.check(route) { _ in NoInput() }
    }
    try trip.check(API.facets.erased) { _ in NoInput() }
    try trip.check(API.countBeacons.erased) { try $0.filter() }
    try trip.check(API.regions.erased) { try $0.vicinity() }
    try trip.check(API.clusters.erased) {
      var query = try ClusterQuery(filter: $0.filter(), zoom: $0.integer(0...30))
      query.silentSince = $0.maybe { $0.time() }
      query.isBrief = $0.flip()
      return query
    }
    try trip.check(API.listBeacons.erased) { random in
      let vicinity = try random.maybe { try $0.vicinity() }
      var query = try BeaconQuery(
        filter: random.filter(), vicinity: vicinity, limit: random.maybe { $0.integer(1...10_000) },
        after: random.maybe { random in
          .init(id: random.beaconID(), meters: vicinity.map { _ in random.number(0...2e7) })
        })
      query.isBrief = random.flip()
      return query
    }
    try trip.check(API.sightings.erased) { random in
      SightingsQuery(
        beacon: random.beaconID(), limit: random.maybe { $0.integer(1...10_000) },
        after: random.maybe {
          .init(milliseconds: $0.integer(0...1 << 42), digest: $0.integer(Int.min...Int.max))
        })
    }
    try trip.check(API.changes.erased) { random in
      var query = try ChangesQuery(
        since: random.maybe { $0.integer(0...Int.max) }, epoch: random.maybe { $0.text() },
        box: random.maybe { try $0.box() }, limit: random.maybe { $0.integer(1...10_000) },
        waitSeconds: random.maybe { $0.integer(0...60) })
      query.isBrief = random.flip()
      return query
    }
    try trip.check(API.revokeKey.erased) {
      KeyRevocation(id: $0.integer(0...Int.max), erasesSightings: $0.flip())
    }
    typealias Venues = API.Venues
    try trip.check(Venues.list.erased) { _ in NoInput() }
    for route in [
      Venues.venue.erased, Venues.saveVenue.erased, Venues.deleteVenue.erased,
      API.Surveys.report.erased, API.Surveys.delete.erased, API.Surveys.model.erased,
    ] {
      try trip.check(route) { VenuePath("x" + $0.text().filter { $0 != "\0" }) }
    }
    for route in [
      Venues.saveFloor.erased, Venues.deleteFloor.erased, Venues.plan.erased,
      Venues.savePlan.erased,
      Venues.deletePlan.erased, Venues.zones.erased, Venues.saveZones.erased,
      API.Surveys.coverage.erased,
    ] {
      try trip.check(route) {
        FloorPath(venue: "hall", floor: "x" + $0.text().filter { $0 != "\0" })
      }
    }
    try trip.check(API.Events.list.erased) { random in
      EventsQuery(
        since: random.maybe { $0.integer(0...Int.max) },
        kinds: RegistryEvent.Kind.known.filter { _ in random.flip() },
        limit: random.maybe { $0.integer(1...10_000) },
        waitSeconds: random.maybe { $0.integer(0...60) })
    }
    for route in [API.Events.hooks.erased, API.Events.createHook.erased] {
      try trip.check(route) { _ in NoInput() }
    }
    try trip.check(API.Events.deleteHook.erased) { HookPath($0.integer(0...Int.max)) }
    typealias History = API.History
    func paging(_ random: inout SeededGenerator) -> HistoryPaging {
      HistoryPaging(
        limit: random.maybe { $0.integer(1...10_000) },
        after: random.maybe { $0.integer(0...1 << 60) })
    }
    try trip.check(History.list.erased) { random in
      HistoryQuery(
        batch: random.maybe { "b-\($0.integer(0...99))" },
        author: random.maybe { $0.text().filter { $0 != "\0" } }, paging: paging(&random))
    }
    try trip.check(History.ofBeacon.erased) {
      HistoryQuery(beacon: $0.beaconID(), paging: paging(&$0))
    }
    try trip.check(History.undo.erased) { ChangePath($0.integer(0...1 << 60)) }
    try trip.check(History.batches.erased, paging)
    try trip.check(History.undoBatch.erased) { random in
      BatchUndo(of: "a_1", paging: paging(&random), into: random.maybe { _ in "b" })
    }
    try trip.check(History.editMatching.erased) {
      try EditSelection($0.flip() ? $0.filter() : BeaconFilter())
    }
    try trip.check(History.replaceDevice.erased) { $0.beaconID() }
    try trip.check(History.preview.erased) { _ in NoInput() }
    typealias Gateways = API.Gateways
    for route in [Gateways.list.erased, Gateways.presence.erased] {
      try trip.check(route) { _ in NoInput() }
    }
    for route in [
      Gateways.gateway.erased, Gateways.replace.erased, Gateways.edit.erased,
      Gateways.delete.erased,
    ] {
      try trip.check(route) { GatewayPath("x" + $0.text().filter { $0 != "\0" }) }
    }
    try trip.check(Gateways.track.erased) { random in
      let time = Date(timeIntervalSince1970: Double(random.integer(0...1 << 32)))
      var query = TrackQuery(
        beacon: random.beaconID(), from: random.maybe { _ in time },
        to: random.maybe { _ in time + 1 }, limit: random.maybe { $0.integer(1...10_000) })
      query.after = random.maybe { _ in time }
      return query
    }
    try trip.check(Gateways.eraseTrack.erased) { random in
      TrackErasure(
        beacon: random.beaconID(),
        before: random.maybe { Date(timeIntervalSince1970: Double($0.integer(0...1 << 32))) })
    }
    try trip.check(API.Repair.erase.erased) { random in
      let time = Date(timeIntervalSince1970: Double(random.integer(0...1 << 32)))
      return SightingErasure(
        keyID: random.maybe { $0.integer(0...99) }, beacon: random.maybe { $0.beaconID() },
        from: time, to: random.maybe { _ in time + 1 },
        waitSeconds: random.maybe { $0.integer(0...60) })
    }
    try trip.check(API.Repair.reset.erased) { $0.beaconID() }
    try trip.check(API.Repair.purge.erased) { PurgeRequest(beacon: $0.maybe { $0.beaconID() }) }
    try trip.check(API.Repair.jobs.erased) { _ in NoInput() }
    try trip.check(API.Repair.job.erased) { JobQuery(id: $0.integer(1...99), waitSeconds: 1) }
    try trip.check(API.CouchDB.spatial.erased) { $0.spatialQuery() }

    let printedByOurClient = API.all.filter { $0.path.template.hasPrefix("/v") }
    #expect(Set(printedByOurClient.map(\.name)).subtracting(trip.checked).isEmpty)
  }

  @Test func everyPathMatchesWhatItPrints() throws {
    var random = SeededGenerator(seed: 2)
    for operation in API.all {
      for _ in 0..<20 {
        let values = operation.path.placeholders.map { _ in "x" + random.text() }
        let target = try #require(RequestTarget("/" + operation.path.print(values)))
        #expect(operation.path.match(target.path) == values)
      }
    }
  }

  @Test func noTwoRoutesShareAName() {
    #expect(Set(API.all.map(\.name)).count == API.all.count)
  }

  @Test func aLinkIsSpeltAsTheManualSays() throws {
    let filter = try BeaconFilter(
      box: BoundingBox(west: 179, south: -18, east: -179, north: -16.5), name: "a&b +")
    let link = API.listBeacons.link(BeaconQuery(filter: filter, limit: 5))
    let target = try #require(RequestTarget(link))
    #expect(target.path == ["v1", "beacons"])
    #expect(target.query == ["bbox": "179.0,-18.0,-179.0,-16.5", "name": "a&b +", "limit": "5"])
  }
}

/// A route without its body and reply, so that routes with one input fit in one list.
private struct Erased<Input: EndpointInput> {
  let operation: APIOperation
  let print: (Input) -> String
  let parse: ([String], Query) throws -> Input
}

extension Endpoint {
  fileprivate var erased: Erased<Input> {
    Erased(operation: operation, print: link) { try parse(pathValues: $0, query: $1) }
  }
}

private struct RoundTrip {
  private var random = SeededGenerator(seed: 1)
  private(set) var checked: Set<String> = []

  mutating func check<Input: Equatable>(
    _ route: Erased<Input>, _ make: (inout SeededGenerator) throws -> Input
  ) throws {
    checked.insert(route.operation.name)
    for _ in 0..<200 {
      let input = try make(&random)
      let target = try #require(RequestTarget(route.print(input)))
      let values = try #require(route.operation.path.match(target.path))
      try #require(route.parse(values, target.query) == input)
    }
  }
}
