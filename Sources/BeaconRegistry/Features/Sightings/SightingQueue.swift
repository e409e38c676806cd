import BeaconContract
import Postgres

/// Where sightings wait for a transaction. A beacon that is locked delays only the requests that
/// name it.
struct SightingQueue: Sendable {
  private struct Job: Sendable {
    let submission: Submission
    let beacons: Set<BeaconID>
  }

  /// It never waits for a beacon, and answers nil to a request that would have to, or that has
  /// a repeat where none was expected.
  private let prompt: Coalescer<Job, Receipt?>
  /// It waits briefly, and otherwise sends all back to be sorted again. Without it, another server
  /// that keeps writing a beacon could keep this one out.
  private let patient: Coalescer<Job, Receipt?>

  init(writer: Writer) {
    prompt = Coalescer(
      weight: { $0.submission.sightings.count },
      areIndependent: { $0.beacons.isDisjoint(with: $1.beacons) },
      perform: { jobs in
        do {
          return try await writer.write { try Self.store(jobs, patience: nil, in: $0) }
        } catch let error as PostgresError where error.isUniqueViolation {
          return jobs.map { _ in nil }
        }
      })
    patient = Coalescer(
      weight: { $0.submission.sightings.count },
      perform: { jobs in
        do {
          return try await writer.write { try Self.store(jobs, patience: 200, in: $0) }
        } catch let error as PostgresError where error.isLockTimeout {
          return jobs.map { _ in nil }
        }
      })
  }

  func submit(_ submission: Submission) async throws -> Receipt {
    let job = Job(
      submission: submission, beacons: Set(submission.sightings.lazy.map { $0.row.sighting.beacon })
    )
    let deadline = ContinuousClock.now + .seconds(20)
    repeat {
      if let receipt = try await prompt.submit(job) { return receipt }
      if let receipt = try await patient.submit(job) { return receipt }
    } while .now < deadline
    throw APIError.unavailable("A beacon is locked by other work; try again shortly.")
  }

  /// Nil for a job that names a beacon which could not be locked.
  private static func store(_ jobs: [Job], patience: Int?, in ledger: Ledger) throws -> [Receipt?] {
    let beacons = jobs.dropFirst().reduce(into: jobs[0].beacons) { $0.formUnion($1.beacons) }
    // In order, neighbours share the pages of the database's indexes and the nodes of ours.
    let (evidence, leftOut) = try ledger.lockWithEvidence(beacons.sorted(), patience: patience)
    let areFree = jobs.map { leftOut.isDisjoint(with: $0.beacons) }
    let free = zip(jobs, areFree).compactMap { $1 ? $0.submission : nil }
    var receipts =
      (free.isEmpty
      ? [] : try Ingest.store(free, beside: evidence, isHasty: patience == nil, in: ledger))[...]
    return areFree.map { $0 ? receipts.popFirst() : nil }
  }
}
