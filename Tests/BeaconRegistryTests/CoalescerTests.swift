import BeaconContract
import Testing

@testable import BeaconRegistry

@Suite struct CoalescerTests {
  @Test func anIndependentJobRunsBesideAHeavyOneAndAnotherWaitsForIt() async throws {
    let (begun, begin) = AsyncStream<Int>.makeStream()
    let (ends, end) = AsyncStream<Void>.makeStream()
    let coalescer = Coalescer<Int, Int>(
      weight: { $0 }, areIndependent: { $0 % 2 != $1 % 2 },
      perform: { jobs in
        for job in jobs { begin.yield(job) }
        if jobs == [1_000] {
          for await _ in ends {}
          begin.yield(-1_000)
        }
        return jobs
      })
    async let heavy = coalescer.submit(1_000)
    for await _ in begun { break }
    #expect(try await coalescer.submit(1) == 1)
    async let dependent = coalescer.submit(2)
    try await Task.sleep(for: .milliseconds(50))
    end.finish()
    #expect(try await [heavy, dependent] == [1_000, 2])
    begin.finish()
    #expect(await begun.reduce(into: []) { $0.append($1) } == [1, -1_000, 2])
  }

  @Test func largeJobsRunSideBySideUnlessTheyOverlap() async throws {
    let (begun, begin) = AsyncStream<[Int]>.makeStream()
    let (ends, end) = AsyncStream<Void>.makeStream()
    let (weighed, weigh) = AsyncStream<Int>.makeStream()
    let coalescer = Coalescer<Int, Int>(
      weight: {
        weigh.yield($0)
        return $0
      }, areIndependent: { $0 % 2 != $1 % 2 },
      perform: { jobs in
        begin.yield(jobs)
        if jobs == [1] { for await _ in ends {} }
        return jobs
      })
    try await withThrowingTaskGroup { group in
      // The rest queue up behind the first, which is too light to have company.
      for job in [1, 1_000, 1_002, 1_001] {
        group.addTask { try await coalescer.submit(job) }
        // A job is first weighed as it joins the queue.
        _ = await weighed.contains(job)
        if job == 1 { #expect(await begun.first { _ in true } == [1]) }
      }
      end.finish()
      try await group.waitForAll()
    }
    begin.finish()
    #expect(await begun.reduce(into: Set()) { $0.insert($1) } == [[1_000, 1_002], [1_001]])
  }

  @Test func oneBadJobFailsNoneOfThoseServedWithIt() async {
    let coalescer = Coalescer<Int, Int> { jobs in
      // Taking a moment lets the others queue up into one group.
      try await Task.sleep(for: .milliseconds(5))
      guard !jobs.contains(13) else { throw APIError.badRequest("unlucky") }
      return jobs.map { -$0 }
    }
    await withTaskGroup { group in
      for job in 0..<50 {
        group.addTask {
          let outcome = try? await coalescer.submit(job)
          #expect(outcome == (job == 13 ? nil : -job))
        }
      }
    }
  }
}
