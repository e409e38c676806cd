import BeaconContract
package import Foundation
package import Postgres

/// The registry in one PostgreSQL database. Each topic extends it from its own folder.
package final class Registry: Sendable {
  /// The identity of the database, which survives a backup and restore.
  package let id: UUID
  package let follower: Follower
  package let pool: Pool

  let sightingWrites: Coalescer<Submission, Receipt>
  let documentWrites: Coalescer<[Mutation], MutationResults>

  /// Connects, and brings the schema up to date. The index is read by the first `snapshot()`.
  package init(connectionString: String, log: @escaping @Sendable (String) -> Void) async throws {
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
    let follower = Follower(connectionString: connectionString, log: log)
    self.pool = pool
    self.follower = follower
    sightingWrites = Coalescer(weight: \.sightings.count) { submissions in
      defer { follower.wakeFeeds() }
      return try await pool.write { try Ingest.store(submissions, on: $0) }
    }
    documentWrites = Coalescer(weight: \.count) { requests in
      defer { follower.wakeFeeds() }
      return try await pool.write { try Mutation.apply(requests, on: $0) }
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
