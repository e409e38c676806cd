import BeaconContract
import BeaconRegistry
import HTTPServer

extension V1Handlers {
  static let sightings = [
    Handler(API.report, effort: .slight) { call, _ in
      let body = try await call.body()
      @Sendable func answer() async throws -> Response {
        let items = try Call.object(in: body).batch(SightingBatch.CodingKeys.sightings.rawValue)
        try call.admit(sightings: items.count)
        return try await call.json(call.report(items.map { $0.decoded(Sighting.self) }))
      }
      // A few sightings cost less than a change of thread does.
      return try await body.count > 4_096 ? offloaded { try await answer() } : answer()
    },

    Handler(replying: API.sightings) { call, query in
      guard try await call.snapshot().beacon(query.beacon) != nil else {
        throw APIError.unknown(query.beacon)
      }
      let (sightings, cursor) = try await call.registry.sightings(query)
      var next = query
      next.after = cursor
      return SightingPage(
        sightings: sightings, next: cursor.map { _ in call.pathPrefix + API.sightings.link(next) })
    },
  ]
}

extension Call {
  /// Call once for a request, before any of it is stored.
  func admit(sightings count: Int) throws {
    try service.gate.limits.sightings?.admit(sender().id, count: count)
  }

  func report(_ items: [Result<Sighting, InvalidValue>]) async throws -> Receipt {
    let receipt = try await registry.report(items, by: sender())
    service.metrics.count(receipt)
    return receipt
  }
}
