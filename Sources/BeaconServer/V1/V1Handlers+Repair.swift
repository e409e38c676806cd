import BeaconContract
import BeaconRegistry
import HTTPServer
import RestRouting

extension V1Handlers {
  private typealias Routes = API.Repair

  static let repair = [
    Handler(Routes.erase) { call, erasure in
      try await call.outcome(of: call.registry.beginErasing(erasure), within: erasure.waitSeconds)
    },
    Handler(replying: Routes.reset) { try await $0.registry.resetObservations(of: $1) },
    Handler(Routes.purge) { call, purge in
      try await call.outcome(
        of: call.registry.beginPurging(purge.beacon), within: purge.waitSeconds)
    },
    Handler(replying: Routes.jobs) { call, _ in try await JobList(jobs: call.registry.jobs()) },
    Handler(replying: Routes.job) { call, query in
      try await call.registry.job(query.id, waiting: .seconds(query.waitSeconds ?? 0))
    },
  ]
}

extension Call {
  fileprivate func outcome(of id: Int, within seconds: Int?) async throws -> Response {
    let job = try await registry.job(id, waiting: .seconds(seconds ?? Parameter.usualJobWait))
    guard !job.isFinished else { return try json(job) }
    return try json(
      job, status: 202, headers: ["Location": baseURL + API.Repair.job.link(JobQuery(id: id))])
  }
}
