public import Foundation

/// Changing a venue needs an `admin` key.
extension BeaconClient {
  /// Every venue, with its floors.
  public func venues() async throws -> [Venue] {
    try await send(API.Venues.list, NoInput()).venues
  }

  /// One venue, with its floors. Throws an `APIError` with status 404 if it is unknown.
  public func venue(_ id: String) async throws -> Venue {
    try await send(API.Venues.venue, VenuePath(id))
  }

  /// Makes a venue, or changes what `edit` names.
  @discardableResult
  public func saveVenue(_ id: String, _ edit: VenueEdit = VenueEdit()) async throws -> Venue {
    try await fetch(API.Venues.saveVenue.request(VenuePath(id), body: edit))
  }

  /// Deletes a venue with its floors, plans, zones and survey. Its beacons keep their positions.
  public func deleteVenue(_ id: String) async throws {
    _ = try await send(API.Venues.deleteVenue, VenuePath(id))
  }

  /// Makes a floor, or changes what `edit` names.
  @discardableResult
  public func saveFloor(_ floor: String, of venue: String, _ edit: FloorEdit = FloorEdit())
    async throws -> Venue.Floor
  {
    try await fetch(API.Venues.saveFloor.request(FloorPath(venue: venue, floor: floor), body: edit))
  }

  /// Deletes a floor's record, plan, zones and survey.
  public func deleteFloor(_ floor: String, of venue: String) async throws {
    _ = try await send(API.Venues.deleteFloor, FloorPath(venue: venue, floor: floor))
  }

  /// A floor's picture. Throws an `APIError` with status 404 if it has none.
  public func plan(ofFloor floor: String, of venue: String) async throws -> Data {
    let request = API.Venues.plan.request(FloorPath(venue: venue, floor: floor))
    return try await translatingRefusals { try await http.perform(request) }.body
  }

  /// Sets a floor's picture: a PNG, a JPEG or an SVG.
  @discardableResult
  public func setPlan(_ image: Data, ofFloor floor: String, of venue: String) async throws
    -> Venue.Floor
  {
    var request = API.Venues.savePlan.request(FloorPath(venue: venue, floor: floor))
    request.headers["Content-Type"] = "application/octet-stream"
    request.body = image
    return try await fetch(request)
  }

  /// Deletes a floor's picture, and keeps its corners.
  public func deletePlan(ofFloor floor: String, of venue: String) async throws {
    _ = try await send(API.Venues.deletePlan, FloorPath(venue: venue, floor: floor))
  }

  /// A floor's zones.
  public func zones(ofFloor floor: String, of venue: String) async throws -> [Venue.Zone] {
    try await send(API.Venues.zones, FloorPath(venue: venue, floor: floor)).zones
  }

  /// Replaces a floor's zones.
  @discardableResult
  public func setZones(_ zones: [Venue.Zone], ofFloor floor: String, of venue: String) async throws
    -> Venue.Floor
  {
    let path = FloorPath(venue: venue, floor: floor)
    return try await fetch(API.Venues.saveZones.request(path, body: FloorZones(zones)))
  }
}
