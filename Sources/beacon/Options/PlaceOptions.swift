import Arguments
import BeaconClient

/// A position in degrees, in a venue's metres or in a plan's pixels, or none.
struct PlaceOptions: OptionGroup {
  @Option("lat", "Latitude, north of the equator.", value: "DEGREES") var latitude: Double?
  @Option("lon", "Longitude, east of Greenwich.", value: "DEGREES") var longitude: Double?
  @Option("x", "In place of degrees: metres along the venue's x axis.", value: "N") var x: Double?
  @Option("y", "Metres along its y axis.", value: "N") var y: Double?
  @Flag("pixels", "--x and --y are pixels of the floor's plan, from its top left.")
  var isInPixels: Bool

  /// At most one of the two.
  func checked() throws -> (coordinate: Coordinate?, point: PlanPoint?) {
    guard (latitude == nil) == (longitude == nil) else {
      throw UsageError("--lat and --lon go together")
    }
    guard (x == nil) == (y == nil) else { throw UsageError("--x and --y go together") }
    guard x == nil || latitude == nil else {
      throw UsageError("give either --lat and --lon or --x and --y, not both")
    }
    guard x != nil || !isInPixels else { throw UsageError("--pixels needs --x and --y") }
    return try checkingUsage {
      try (
        Coordinate(optionalLongitude: longitude, latitude: latitude), PlanPoint(optionalX: x, y: y)
      )
    }
  }

  /// The same as a registry takes it, which is in degrees where pixels were given.
  func resolved(in venue: String?, on floor: String?, asking client: BeaconClient) async throws
    -> (coordinate: Coordinate?, point: PlanPoint?)
  {
    let given = try checked()
    guard let point = given.point else { return given }
    guard let venue else { throw UsageError("--x and --y need a --venue") }
    guard isInPixels else { return given }
    guard let floor else { throw UsageError("--pixels needs a --floor") }
    return try await (client.venue(venue).knownFloor(floor).coordinate(ofPixelOnPlan: point), nil)
  }
}

/// What a file's positions are in, if not degrees.
struct UnitOptions: OptionGroup {
  @Flag("meters", "Positions are x and y in the venue's metres.") var isInMeters: Bool
  @Flag("pixels", "Positions are pixels of the floor's plan, from its top left.")
  var isInPixels: Bool

  func unit() throws -> PlanUnit? {
    guard !(isInMeters && isInPixels) else {
      throw UsageError("give either --meters or --pixels, not both")
    }
    return isInMeters ? .meters : isInPixels ? .pixels : nil
  }
}

enum PlanUnit {
  case meters, pixels

  func coordinate(of point: PlanPoint, on floor: String, in venue: Venue) throws -> Coordinate {
    try self == .meters
      ? venue.coordinate(of: point) : venue.knownFloor(floor).coordinate(ofPixel: point)
  }

  /// To a millimetre or so, which is what degrees are stored to.
  func point(of place: Coordinate, on floor: String?, in venue: Venue) throws -> PlanPoint {
    if self == .meters { return try venue.point(of: place).rounded(toDecimals: 3) }
    guard let floor else { throw InvalidValue("it has no floor to count pixels on") }
    return try venue.knownFloor(floor).pixel(of: place).rounded(toDecimals: 2)
  }
}
