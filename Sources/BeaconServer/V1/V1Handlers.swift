/// The registry's own API.
enum V1Handlers {
  static let all = sightings + lists + beacons + photos + keys
}
