package import BeaconContract
import Foundation
import Postgres

/// Long work goes in steps, each a short transaction that also saves how far the job has come.
///
/// One step runs at a time among all servers. Whoever waits for a job takes steps, and so does
/// every server while any job is unfinished.
extension Registry {
  package func jobs() async throws -> [JobInfo] {
    try await pool.withConnection(StoredJob.list(on:)).map(\.info)
  }

  /// The job once it has finished or failed, or as it is after `wait`.
  package func job(_ id: Int, waiting wait: Duration) async throws -> JobInfo {
    try await job(id, until: .now + wait, isPruning: false)
  }

  /// Finishes the jobs that nobody waits for, until cancelled.
  package func runJobs() async {
    repeat {
      guard (try? await pool.withConnection(StoredJob.isAnyDue(on:))) == true else { continue }
      while !Task.isCancelled, (try? await takeStep(orPruning: nil)) == true {}
    } while (try? await Task.sleep(for: .seconds(1))) != nil
  }

  /// Waits for as long as it takes.
  func finish(job id: Int, isPruning: Bool = false) async throws -> JobInfo {
    let job = try await job(id, until: nil, isPruning: isPruning)
    guard job.error == nil else { throw APIError.serverFault }
    guard job.isFinished else {
      throw APIError.unavailable("The server is stopping. Job \(id) will be finished later.")
    }
    return job
  }

  private func job(_ id: Int, until deadline: ContinuousClock.Instant?, isPruning: Bool)
    async throws -> JobInfo
  {
    while true {
      guard let job = try await pool.withConnection({ try StoredJob.load(id, on: $0) })?.info else {
        throw APIError.notFound("There is no job \(id).")
      }
      let isLate = deadline.map { $0 <= .now } == true || follower.isStopping
      if job.isFinished || job.error != nil || isLate { return job }
      if try await !takeStep(orPruning: isPruning ? id : nil) {
        try await Task.sleep(for: .milliseconds(50))
      }
    }
  }

  /// False if there was no step to take just now.
  private func takeStep(orPruning id: Int?) async throws -> Bool {
    let start = ContinuousClock.now
    do {
      let job = try await writer.write { ledger -> StoredJob? in
        guard var job = try StoredJob.takeTurn(orPruning: id, on: ledger.connection) else {
          return nil
        }
        do {
          try ledger.advance(&job)
        } catch  where APIError(error)?.status != 503 {
          throw FailedStep(job: job.info.id, cause: error)
        }
        try job.saveProgress(on: ledger.connection)
        return job
      }
      // Those who waited for its locks go first.
      if job?.info.isFinished == false {
        try await Task.sleep(for: min((.now - start) / 4, .milliseconds(100)))
      }
      return job != nil
    } catch let failed as FailedStep {
      // It stands aside, so that it holds up no other job.
      log("job \(failed.job) has failed, and will be tried again: \(failed.cause)")
      try await pool.withConnection { try StoredJob.noteFailure(of: failed.job, on: $0) }
      return true
    }
  }
}

private struct FailedStep: Error {
  let job: Int
  let cause: any Error
}

/// How long a step goes on taking up more work.
struct StepClock {
  private let deadline = ContinuousClock.now + .milliseconds(6)

  var hasTime: Bool { .now < deadline }
}

extension Ledger {
  fileprivate func advance(_ job: inout StoredJob) throws {
    switch job.kind {
    case .erase: try eraseSome(for: &job)
    case .eraseTrack, .pruneTracks: try eraseSomeTracks(for: &job)
    case .cleanUp: try removeSomeLeftovers(for: &job)
    case .purge: try purgeSome(for: &job)
    case .prune: try pruneSome(for: &job)
    case nil: throw InvalidValue("this version knows no job of the kind \(job.info.kind)")
    }
  }
}
