import Arguments
import BeaconClient
import Foundation

struct EraseCommand: ServerCommand {
  static let name = "erase"
  static let summary = "Erase sightings by key, beacon and time, as if they had never been sent."
  static let details = """
    It erases those that match all that is given, and works out positions, counts, radio maps and \
    tracks without them. The key goes on working. A beacon that nobody registered is deleted with \
    its last sighting. On a terminal it asks first. If you interrupt it the server carries on, as \
    'beacon jobs' shows.

    Pruned sightings leave counts and radio maps only if the period holds all that their key has \
    sent of that beacon. They always leave positions and tracks.
    """
  static let examples = [
    "beacon erase --sent-by 3 --from 2d", "beacon erase \"Gift shop\" --from 12h --to 2h",
  ]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference?
  @Option("sent-by", "A key's number in 'beacon keys', or 0 for BEACON_ADMIN_KEY.", value: "N")
  var keyID: Int?
  @Option("from", "Only since this time, or age such as 12h.", value: "TIME") var from: Moment?
  @Option("to", "Only before this time, or age such as 30d.", value: "TIME") var to: Moment?
  var confirmation = ConfirmationOptions()
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    guard reference != nil || keyID != nil || from != nil || to != nil else {
      throw UsageError("say which sightings: give a beacon, --sent-by, --from or --to")
    }
    if let from, let to, from.date >= to.date { throw UsageError("--from is not before --to") }
    var job = JobInfo()
    (job.keyID, job.from, job.to) = (keyID, from?.date, to?.date)
    job.beacon = try await reference?.id(asking: client)
    try confirmation.confirm(deleting: "every sighting \(job.limits)")
    job = try await client.finish(
      client.eraseSightings(sentBy: keyID, of: job.beacon, from: job.from, to: job.to))
    try output.print(job) {
      try Output.standard.print("Erased \(job.removed.counting("sighting")).")
    }
  }
}

struct ResetCommand: ServerCommand {
  static let name = "reset"
  static let summary =
    "Start a beacon's observations afresh, as after a new battery or a false flag."
  static let details = """
    Its sightings go, with its estimated position, battery, flags, track and radio map. Its record \
    and photo stay. Sightings from before now are rejected from here on. On a terminal it asks first.
    """
  static let examples = ["beacon reset \"Gift shop\""]

  @Argument("ID", BeaconReference.help) var reference: BeaconReference
  var confirmation = ConfirmationOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let beacon = try await client.beacon(reference.id(asking: client))
    let sightings = beacon.sightings.counting("sighting")
    try confirmation.confirm(
      deleting: "the \(sightings) of \(beacon.title), and all that they show")
    try await client.resetObservations(of: beacon.id)
    try Output.standard.print("\(beacon.title) starts afresh, without its \(sightings).")
  }
}

struct PurgeCommand: ServerCommand {
  static let name = "purge"
  static let summary = "Forget deleted ids for good, with their history and events."
  static let details = """
    A deleted id is kept so that offline copies and feeds can hear of it, and so that it can be \
    undone. Copies that have not heard by now start over. On a terminal it asks first.
    """
  static let examples = ["beacon purge", "beacon purge b9407f30-f5f8-466e-aff9-25556b57fe6d:1:2"]

  @Argument("ID", "Only this deleted beacon: uuid:major:minor.") var id: BeaconID?
  var confirmation = ConfirmationOptions()
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    try confirmation.confirm(deleting: "all that remains of \(id?.description ?? "deleted ids")")
    let job = try await client.finish(client.purgeDeleted(id))
    try output.print(job) { try Output.standard.print("Purged \(job.removed.counting("id")).") }
  }
}

struct JobsCommand: ServerCommand {
  static let name = "jobs"
  static let summary = "List the server's long jobs, or wait for one."
  static let details = """
    Erasing, pruning, purging, and cleaning up after a deleted or reset beacon go in small steps, \
    one job at a time, and carry on after a restart. Finished jobs are listed for a week.
    """
  static let examples = ["beacon jobs", "beacon jobs 12"]

  @Argument("JOB", "Show this one's progress until it is finished.") var id: Int?
  var output = PlainFormatOptions()
  var server = ServerOptions()

  func run(with client: BeaconClient) async throws {
    let jobs = if let id { [try await client.finish(job: id)] } else { try await client.jobs() }
    try output.print(JobList(jobs: jobs)) {
      if jobs.isEmpty { return Output.error.note("There has been no job in the last week.") }
      try Table.print(
        [.number("ID"), "KIND", "BEGUN", "STATE", "PROGRESS", "LIMITS"],
        jobs.map {
          [
            "\($0.id)", $0.kind, $0.createdAt.asTime,
            $0.isFinished ? "finished" : $0.error == nil ? "unfinished" : "failing", $0.progress,
            $0.limits,
          ]
        })
    }
  }
}

extension BeaconClient {
  /// Returns how many sightings were erased.
  func revokeAndErase(_ keyID: Int) async throws -> Int {
    try await revokeKey(keyID)
    do {
      return try await finish(eraseSightings(sentBy: keyID)).removed
    } catch let error as APIError where [404, 405].contains(error.status) {
      // A key without sightings is gone once it is revoked.
      guard try await keys().contains(where: { $0.id == keyID }) else { return 0 }
      // An older server has only this way.
      return try await revokeKey(keyID, erasingSightings: true)
    }
  }

  /// Waits for a job, and shows its progress.
  fileprivate func finish(_ job: JobInfo) async throws -> JobInfo {
    job.isFinished ? job : try await finish(job: job.id)
  }

  fileprivate func finish(job id: Int) async throws -> JobInfo {
    var shown: String?
    let job = try await waitForJob(id) { job in
      if job.progress != shown { Output.error.note("Job \(id): \(job.progress)") }
      shown = job.progress
    }
    if let error = job.error { throw CommandFailure("job \(id) is not finished. \(error)") }
    return job
  }
}

extension JobInfo {
  fileprivate var progress: String {
    [
      "\(removed.counting(kind == "purge" ? "id" : "sighting")) removed",
      stays > 0 ? stays.counting("stay") : nil, reread > 0 ? "\(reread) reread" : nil,
      beacons.map { "\(beaconsDone) of \(max($0, beaconsDone).counting("beacon"))" },
    ].compactMap { $0 }.joined(separator: ", ")
  }

  fileprivate var limits: String {
    [
      beacon.map { "of \($0)" }, keyID.map { "by key \($0)" }, from.map { "from \($0.asTime)" },
      to.map { "before \($0.asTime)" },
    ].compactMap { $0 }.joined(separator: " ")
  }
}
