import Foundation
import Postgres

/// Finds the database's present state: by a probe on a serving thread while nothing has changed,
/// and otherwise on a thread that can wait for the changes. Only one check may run at a time.
///
/// Unchecked because `lock` guards `wait`.
final class StateCheck: @unchecked Sendable {
  /// A connection of its own, so that no other work can hold up a read.
  private let pool: Pool
  private let probe: Probe
  private let published: Published
  private let log: @Sendable (String) -> Void
  private let lock = NSLock()
  private var wait: Follower.InputWait?

  init(connectionString: String, published: Published, log: @escaping @Sendable (String) -> Void) {
    pool = Pool(connectionString: connectionString, size: 1)
    probe = Probe(beside: pool, statement: RegistryState.statement)
    self.published = published
    self.log = log
  }

  var inputWait: Follower.InputWait? {
    get { lock.withLock { wait } }
    set { lock.withLock { wait = newValue } }
  }

  func run() async throws -> Snapshot {
    guard let confirmed = await confirmedSnapshot() else { return try await catchUp() }
    publish(confirmed)
    return confirmed
  }

  func close() async {
    // It holds the server, whose handlers hold this.
    inputWait = nil
    probe.close()
    await pool.close()
  }

  private func confirmedSnapshot() async -> Snapshot? {
    guard let inputWait, let latest = published.snapshot,
      let rows = await probe.ask(awaitInput: { await inputWait($0, .seconds(1)) }),
      let state = try? RegistryState(rows), latest.isLevel(with: state)
    else { return nil }
    return latest
  }

  private func catchUp() async throws -> Snapshot {
    do {
      let snapshot = try await pool.withConnection(timeout: .seconds(5)) { [published, log] in
        try Snapshot.following(published.snapshot, on: $0, log: log)
      }
      publish(snapshot)
      // Only a database that answers is worth another connection.
      if inputWait != nil { probe.connect() }
      return snapshot
    } catch {
      if published.fail() { log("cannot read the database: \(error)") }
      throw error
    }
  }

  private func publish(_ snapshot: Snapshot) {
    if published.succeed(with: snapshot) { log("the database is back") }
  }
}
