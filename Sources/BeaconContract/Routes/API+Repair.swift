import RestRouting

extension API {
  /// Taking back what should not count, and the jobs that do it.
  package enum Repair {
    package static let erase = Endpoint<SightingErasure, Void, JobInfo>(
      .delete, "v1/sightings", .role(.admin), statuses: [200, 202],
      "Erase sightings by key, beacon and time")
    package static let reset = Endpoint<BeaconID, Void, Beacon>(
      .delete, "v1/beacons/{id}/observations", .role(.admin), "Start a beacon's observations afresh"
    )
    package static let purge = Endpoint<PurgeRequest, Void, JobInfo>(
      .delete, "v1/deleted", .role(.admin), statuses: [200, 202], "Forget deleted ids for good")
    package static let jobs = Endpoint<NoInput, Void, JobList>(
      .get, "v1/jobs", .role(.admin), "List long jobs, unfinished and then newest first")
    package static let job = Endpoint<JobQuery, Void, JobInfo>(
      .get, "v1/jobs/{job}", .role(.admin), "Read a job's progress")

    static let all = [
      erase.operation, reset.operation, purge.operation, jobs.operation, job.operation,
    ]
  }
}
