import Arguments
import BeaconClient

/// A position that must be given.
struct PointOptions: OptionGroup {
  @Option("lat", "Latitude, north of the equator.", value: "DEGREES") var latitude: Double
  @Option("lon", "Longitude, east of Greenwich.", value: "DEGREES") var longitude: Double

  func coordinate() throws -> Coordinate {
    try checkingUsage { try Coordinate(longitude: longitude, latitude: latitude) }
  }
}
