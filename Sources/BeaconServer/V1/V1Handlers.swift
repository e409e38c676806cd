import BeaconContract
import BeaconRegistry

/// The registry's own API.
enum V1Handlers {
  static let all =
    sightings + lists + beacons + photos + keys + venues + gateways + surveys + events + history
    + repair
}

extension V1Handlers {
  static let keys = [
    Handler(replying: API.listKeys) { call, _ in try await KeyList(keys: call.registry.keys()) },
    Handler(replying: API.createKey) { call, _ in
      try await call.registry.createKey(call.record().decoded(KeyRequest.self).get())
    },
    Handler(replying: API.revokeKey) { try await KeyRevoked(erased: $0.registry.revokeKey($1)) },
  ]
}
