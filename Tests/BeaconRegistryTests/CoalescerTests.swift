import BeaconContract
import Testing

@testable import BeaconRegistry

@Suite struct CoalescerTests {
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
