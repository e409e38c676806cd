import BeaconContract
import BeaconRegistry
import RestMapping

/// Ichnaea's API, which NeoStumbler and other stumblers speak.
enum IchnaeaHandlers {
  static let all = [
    Handler(replying: API.geosubmit) { call, _ in
      let items = try await call.object().batch(Geosubmit.listField).flatMap(Geosubmit.sightings)
      try call.admit(sightings: items.count)
      // A stumbler keeps a refused backlog for ever, so one that is dense with beacons is split.
      for start in stride(from: 0, to: items.count, by: Limits.batchItems) {
        _ = try await call.report(Array(items[start...].prefix(Limits.batchItems)))
      }
      return [:]
    },

    Handler(replying: API.geolocate) { call, _ in
      let heard = try await call.heardBeacons()
      guard let location = try await call.registry.locate(heard, in: call.snapshot()) else {
        throw APIError.notFound("None of these beacons is in one known place.")
      }
      return location
    },
  ]
}

extension Call {
  /// Every field is optional, and Firefox may send no body at all.
  fileprivate func heardBeacons() async throws -> [HeardBeacon] {
    let field = GeolocateRequest.CodingKeys.bluetoothBeacons.rawValue
    let bytes = try await body()
    guard !bytes.isEmpty else { return [] }
    let request = try Self.object(in: bytes)
    guard request[field]?.kind ?? .null != .null else { return [] }
    return try request.batch(field).compactMap(HeardBeacon.init(entry:))
  }
}
