import Arguments
import BeaconClient

/// What an owner says of a beacon.
struct RecordOptions: OptionGroup {
  struct Property: ArgumentValue {
    let name: String
    let value: JSONValue

    init(argument: String) throws {
      let parts = argument.unicodeScalars.split(
        separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
      guard parts.count == 2, !parts[0].isEmpty else { throw UsageError("expected NAME=VALUE") }
      name = String(parts[0])
      value = parts[1].isEmpty ? .null : .string(String(parts[1]))
    }
  }

  @Option("name", "What to call it.") var name: String?
  @Option("lat", "Its surveyed latitude, which wins over any estimate.", value: "DEGREES")
  var latitude: Double?
  @Option("lon", "Its surveyed longitude.", value: "DEGREES") var longitude: Double?
  @Option("floor", "Its floor, as you write it.") var floor: String?
  @Option("status", "Where it is in its life.") var status: Beacon.Status?
  @Option("property", "A field of your own. An empty value removes it.", value: "NAME=VALUE")
  var properties: [Property]

  func edit() throws -> BeaconEdit {
    guard (latitude == nil) == (longitude == nil) else {
      throw UsageError("--lat and --lon go together")
    }
    let point = try checkingUsage {
      try Coordinate(optionalLongitude: longitude, latitude: latitude)
    }
    var own = JSONObject()
    for property in properties { own[property.name] = property.value }
    return BeaconEdit(
      name: Self.change(name), coordinate: point.map { .set($0) } ?? .keep,
      floor: Self.change(floor), status: status.map { .set($0) } ?? .keep,
      properties: own.isEmpty ? .keep : .set(own))
  }

  private static func change(_ text: String?) -> BeaconEdit.Change<String> {
    text.map { $0.isEmpty ? .clear : .set($0) } ?? .keep
  }
}
