import Foundation
import Postgres

/// What the threads that serve reads let their tasks wait for, without leaving them.
package struct ServingThreads: Sendable {
  let count: Int
  /// The caller's number, if it is one of them.
  let current: @Sendable () -> Int?
  /// Waits until a socket is readable. False if it is not within the time given.
  let inputWait: @Sendable (Int32, Duration) async -> Bool
  /// Waits until the thread has nothing else to do, or for the time given.
  let lull: @Sendable (Duration) async -> Void

  package init(
    count: Int, current: @escaping @Sendable () -> Int?,
    inputWait: @escaping @Sendable (Int32, Duration) async -> Bool,
    lull: @escaping @Sendable (Duration) async -> Void
  ) {
    (self.count, self.current, self.inputWait, self.lull) = (count, current, inputWait, lull)
  }
}

/// Asks the database whether there is news, from the thread that serves the read. Each thread asks
/// for itself, since one that waited for another's answer would wait for that one's other work too.
struct Lookouts: Sendable {
  private let threads: ServingThreads
  private let posts: [(probe: Probe, questions: SharedCheck<Snapshot?>)]

  /// Each is a connection, so any more threads share them.
  private static let mostPosts = 4
  /// A question waits for a lull, so that it serves more reads, but for no longer than this.
  private static let patience = Duration.milliseconds(1)

  init(on threads: ServingThreads, beside pool: Pool) {
    self.threads = threads
    posts = (0..<min(threads.count, Self.mostPosts)).map { _ in
      (Probe(beside: pool, statement: RegistryState.statement), SharedCheck())
    }
  }

  /// What `vouch` makes of the database's state at some time after `moment`, given a time no later
  /// than that. Nil if the database did not answer.
  func ask(
    after moment: ContinuousClock.Instant,
    vouch: @escaping @Sendable (RegistryState, ContinuousClock.Instant) -> Snapshot?
  ) async throws -> Snapshot? {
    let (probe, questions) = posts[(threads.current() ?? 0) % posts.count]
    return try await questions.outcome(after: moment) {
      await threads.lull(Self.patience)
    } of: {
      let begun = ContinuousClock.now
      let rows = await probe.ask { await threads.inputWait($0, .seconds(1)) }
      return rows.flatMap { try? vouch(RegistryState($0), begun) }
    }
  }

  func connect() {
    for post in posts { post.probe.connect() }
  }

  func close() {
    for post in posts { post.probe.close() }
  }
}
