public import Foundation

/// Repairs need an `admin` key. A job that is returned unfinished goes on in the server.
extension BeaconClient {
  /// Erases the sightings that match all that is given, and whatever followed from them.
  ///
  /// `from` is included, and `to` is not. The key goes on working.
  @discardableResult
  public func eraseSightings(
    sentBy keyID: Int? = nil, of beacon: BeaconID? = nil, from: Date? = nil, to: Date? = nil
  ) async throws -> JobInfo {
    try await send(
      API.Repair.erase,
      SightingErasure(keyID: keyID, beacon: beacon, from: from, to: to, waitSeconds: 2))
  }

  /// Forgets all that was observed of a beacon until now, and keeps its owner's record and photo.
  @discardableResult
  public func resetObservations(of id: BeaconID) async throws -> Beacon {
    try await send(API.Repair.reset, id)
  }

  /// Forgets one deleted beacon, or every deleted id. Offline copies that had yet to hear of
  /// those deletions start over.
  @discardableResult
  public func purgeDeleted(_ id: BeaconID? = nil) async throws -> JobInfo {
    try await send(API.Repair.purge, PurgeRequest(beacon: id, waitSeconds: 2))
  }

  /// The unfinished jobs, and then the newest of the last week.
  public func jobs() async throws -> [JobInfo] {
    try await send(API.Repair.jobs, NoInput()).jobs
  }

  /// Waits until a job is finished or has an `error`, and passes on its progress every second.
  @discardableResult
  public func waitForJob(_ id: Int, progress: (JobInfo) throws -> Void = { _ in }) async throws
    -> JobInfo
  {
    while true {
      let job = try await send(API.Repair.job, JobQuery(id: id, waitSeconds: 1))
      if job.isFinished || job.error != nil { return job }
      try progress(job)
    }
  }
}
