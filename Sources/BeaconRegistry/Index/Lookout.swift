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

/// Asks the database whether there is news, from a thread that serves reads. Each has its own, since one
/// that waited for another's answer would wait for that one's other work too.
final class Lookout: Sendable {
  /// Is given the database's state, and when that was asked for.
  typealias Vouch = @Sendable (RegistryState, ContinuousClock.Instant) -> Snapshot?

  /// Each is a connection, so any more threads share them.
  static let most = 4
  /// A question waits for a lull, so that it serves more reads, but for no longer than this.
  private static let patience = Duration.milliseconds(1)

  let probe: Probe
  private let questions = SharedCheck<Snapshot?>()
  private let threads: ServingThreads
  private let vouch: Vouch

  init(on threads: ServingThreads, beside pool: Pool, vouch: @escaping Vouch) {
    probe = Probe(beside: pool, statement: RegistryState.statement)
    self.threads = threads
    self.vouch = vouch
  }

  /// What `vouch` makes of a state that was asked for after `moment`. Nil if none came.
  func ask(after moment: ContinuousClock.Instant) async throws -> Snapshot? {
    try await questions.outcome(after: moment, gathering: gather, of: question)
  }

  private func gather() async {
    await threads.lull(Self.patience)
  }

  private func question() async -> Snapshot? {
    let begun = ContinuousClock.now
    let rows = await probe.ask { await threads.inputWait($0, .seconds(1)) }
    return rows.flatMap { try? vouch(RegistryState($0), begun) }
  }
}
