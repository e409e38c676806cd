import Postgres
import PostgresTools

/// Backups: the registry's tables in `pg_dump`'s custom format.
package enum Backups {
  /// Every table that a migration makes, in the order in which writers lock them.
  static let tables = [
    "documents", "registry", "keys", "past_epochs", "revisions", "sightings", "evidence",
    "contributions", "photos", "migrations",
  ]
  static let functions = ["advance_update_seq"]

  /// Keeps a backup and a restore apart, since `truncate` empties older snapshots too.
  static let lock = "hashtext('beacond restore')"

  /// Writes a backup to an open file or pipe. It never migrates, so it can precede an upgrade.
  package static func write(from connectionString: String, to descriptor: Int32) async throws {
    let pool = Pool(connectionString: connectionString, size: 1)
    try await pool.withConnection(timeout: .seconds(60)) { connection in
      guard try connection.query("select to_regclass('registry') is not null")[0].get(0) else {
        throw Migrations.Refusal(description: "the database holds no registry")
      }
      try connection.execute(
        script: """
          begin isolation level read committed;
          set local idle_in_transaction_session_timeout = 0
          """)
      let isFree = try connection.query("select pg_try_advisory_xact_lock_shared(\(unsafe: lock))")
      guard try isFree[0].get(0) else {
        throw Migrations.Refusal(description: "the database is being restored")
      }
      try connection.dump(tables: tables, to: descriptor)
    }
  }
}
