import Postgres
package import PostgresTools

/// Backups: the registry's tables in `pg_dump`'s custom format.
package enum Backups {
  /// Every table that a migration makes. Writers lock the first two in this order.
  static let tables =
    ["documents", "registry", "migrations"]
    + Migrations.tables.filter { $0 != "documents" && $0 != "registry" }
  static let functions = ["advance_registry", "require_all_found"]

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

/// Puts a backup in place of what a registry holds, in one transaction.
package struct Restoration: Sendable {
  private let archive: Archive
  private let migrations: [(name: String, script: String)]
  /// How many migrations the backup's database had been through.
  private let version: Int

  package init(of archive: Archive) throws {
    try self.init(of: archive, migrations: Migrations.all)
  }

  init(of archive: Archive, migrations: [(name: String, script: String)]) throws {
    self.archive = archive
    self.migrations = migrations
    version = try archive.rowCount(of: "migrations")
    guard version > 0, try archive.rowCount(of: "registry") == 1 else {
      throw Migrations.Refusal(description: "the file is a dump, but not of a registry")
    }
    guard version <= migrations.count else {
      throw Migrations.Refusal(
        description: "the backup has schema version \(version), but this beacond knows only up to "
          + "\(migrations.count); upgrade beacond")
    }
  }

  /// - Parameter replacing: Whether documents and keys that are there may be lost.
  package func run(on registry: Registry, replacing: Bool) async throws {
    let before = [Self.locks, replacing ? "" : Self.refusalOfData, schemaOfBackup]
    try await registry.pool.withConnection { connection in
      try connection.load(archive, tables: Backups.tables, before: before.joined(separator: ";\n"))
      {
        let missing = Set(Backups.tables).subtracting($0).sorted()
        guard missing.isEmpty || version < migrations.count else {
          throw Migrations.Refusal(
            description: "the dump lacks the table \(missing.joined(separator: ", "))")
        }
        // A table cannot be altered while checks of its foreign keys are waiting.
        return (["set constraints all immediate"] + laterMigrations + [Self.newEpoch]).joined(
          separator: ";\n")
      }
    }
  }

  /// A current backup goes into the tables as they are, which keeps their grants and shards.
  private var schemaOfBackup: String {
    guard version < migrations.count else { return "" }
    let tables = Backups.tables.filter { $0 != "migrations" }
    let removal = """
      drop table \(tables.joined(separator: ", "));
      drop function \(Backups.functions.joined(separator: ", "))
      """
    return ([removal] + migrations.prefix(version).map(\.script)).joined(separator: ";\n")
  }

  private var laterMigrations: [String] {
    migrations.enumerated().dropFirst(version).map { offset, migration in
      "\(migration.script);\ninsert into migrations values (\(offset + 1), '\(migration.name)')"
    }
  }

  private static let locks = """
    set local statement_timeout = 0;
    set local idle_in_transaction_session_timeout = 0;
    set local lock_timeout = '60s';
    do $$ begin
      if not pg_try_advisory_xact_lock(\(Backups.lock)) then
        raise 'a backup or another restore of the database is running';
      end if;
    end $$;
    lock table \(Backups.tables.joined(separator: ", "))
    """

  private static let refusalOfData = """
    do $$ begin
      if exists (select from documents union all select from keys union all select from venues) then
        raise 'the database already holds documents or keys, or venues; add --replace to discard them';
      end if;
    end $$
    """

  /// Whoever has followed the database past the backup's end must start over.
  private static let newEpoch = """
    update registry set origin = '';
    select advance_registry(0, 0, 0);
    analyze \(Backups.tables.joined(separator: ", "))
    """
}
