/// A survey is sightings that name a venue and a floor.
extension BeaconClient {
  /// How far a venue has been surveyed, and its measured accuracy.
  public func survey(of venue: String) async throws -> SurveyReport {
    try await send(API.Surveys.report, VenuePath(venue))
  }

  /// A floor's surveyed cells, and which of them are thin.
  public func coverage(ofFloor floor: String, of venue: String) async throws -> Coverage {
    try await send(API.Surveys.coverage, FloorPath(venue: venue, floor: floor))
  }

  /// Forgets what a venue's surveys taught, and keeps their sightings. Needs an `admin` key.
  public func deleteSurvey(of venue: String) async throws {
    _ = try await send(API.Surveys.delete, VenuePath(venue))
  }

  /// Forgets what surveys taught of a beacon, as after moving it. Needs an `admin` key.
  public func resetRadioMap(of id: BeaconID) async throws {
    _ = try await send(API.Surveys.resetRadioMap, id)
  }
}
