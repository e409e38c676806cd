import BeaconContract
package import Foundation
package import Postgres

/// The registry in one PostgreSQL database. Each of `Features` extends it.
package final class Registry: Sendable {
  /// The identity of the database, which survives a backup and restore.
  package let id: UUID
  package let follower: Follower
  package let pool: Pool
  package let feeds: Feeds

  let keyUses = KeyUses()
  let writer: Writer
  let log: @Sendable (String) -> Void
  let eventChecks = SharedCheck<Int>()
  let sightingWrites: SightingQueue
  let documentWrites: Coalescer<Mutation.Request, MutationResults>

  /// Connects, and brings the schema up to date. The index is read by the first `snapshot()`.
  ///
  /// - Parameter isAlone: Whether any other writer waits for `Follower.lease` after its writes.
  package init(
    connectionString: String, isAlone: Bool = false, rules: Rules = Rules(),
    log: @escaping @Sendable (String) -> Void
  ) async throws {
    let pool = Pool(connectionString: connectionString)
    do {
      id = try await pool.withTransaction(timeout: .seconds(600)) { connection in
        try Migrations.apply(on: connection)
        return try RegistryState(reading: connection).id
      }
    } catch {
      await pool.close()
      throw error
    }
    self.pool = pool
    self.log = log
    follower = Follower(connectionString: connectionString, isAlone: isAlone, log: log)
    feeds = Feeds(pool: pool, follower: follower)
    writer = Writer(pool: pool, follower: follower, rules: rules)
    sightingWrites = SightingQueue(writer: writer)
    documentWrites = Coalescer(weight: \.mutations.count) { [writer] requests in
      try await writer.write { try Mutation.apply(requests, in: $0) }
    }
  }

  /// The index, holding every write that any server acknowledged before that moment.
  package func snapshot(asOf moment: ContinuousClock.Instant = .now) async throws -> Snapshot {
    try await follower.current(asOf: moment)
  }

  package func state() async throws -> RegistryState {
    try await pool.withConnection(RegistryState.init(reading:))
  }

  package func close() async {
    await follower.close()
    await pool.close()
  }
}
