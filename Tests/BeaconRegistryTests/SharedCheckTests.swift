import BeaconContract
import Testing

@testable import BeaconRegistry

@Suite struct SharedCheckTests {
  @Test func everyAnswerComesFromACheckBegunAfterItsArrival() async throws {
    let shared = SharedCheck<ContinuousClock.Instant>()
    @Sendable func check() async throws -> ContinuousClock.Instant {
      let begun = ContinuousClock.now
      try await Task.sleep(for: .milliseconds(2))
      return begun
    }
    let checks = try await withThrowingTaskGroup(of: ContinuousClock.Instant.self) { group in
      for caller in 0..<500 {
        group.addTask {
          try await Task.sleep(for: .microseconds(40 * caller))
          let arrival = ContinuousClock.now
          let begun = try await shared.outcome(after: arrival, of: check)
          #expect(begun > arrival)
          return begun
        }
      }
      return try await group.reduce(into: Set()) { $0.insert($1) }
    }
    #expect(checks.count < 500, "callers share checks")
  }

  @Test func callersPastTheLimitAreRefused() async throws {
    let (gate, opener) = AsyncStream<Void>.makeStream()
    let shared = SharedCheck<Void>(waiterLimit: 3)
    @Sendable func check() async { for await _ in gate {} }
    let arrival = ContinuousClock.now - .seconds(1)
    let served = await withTaskGroup(of: Bool.self) { group in
      for _ in 0..<4 {
        group.addTask { (try? await shared.outcome(after: arrival, of: check)) != nil }
      }
      let first = await group.next()
      opener.finish()
      return await group.reduce(into: [first]) { $0.append($1) }
    }
    #expect(served == [false, true, true, true])
  }

  @Test func aFailureReachesItsCallerAndIsNotKept() async throws {
    let (answers, source) = AsyncStream<Int?>.makeStream()
    let shared = SharedCheck<Int>()
    @Sendable func check() async throws -> Int {
      guard let answer = await answers.first(where: { _ in true }) ?? nil else {
        throw APIError.unavailable("down")
      }
      return answer
    }
    source.yield(nil)
    await #expect(throws: APIError.self) {
      try await shared.outcome(after: .now - .seconds(1), of: check)
    }
    source.yield(7)
    #expect(try await shared.outcome(after: .now - .seconds(1), of: check) == 7)
  }
}
