import MigrationFiles
import Postgres

/// The numbered files of `sql/`, each applied once.
enum Migrations {
  struct Refusal: Error, CustomStringConvertible {
    let description: String
  }

  static let all = MigrationFiles.all

  static let tables =
    all.flatMap { $0.script.split(separator: "\n") }.filter { $0.hasPrefix("create table ") }
    .map { String($0.split { $0 == " " || $0 == "(" }[2]) }

  /// Call in a transaction, whose lock makes servers that start together take turns.
  static func apply(on connection: Connection) throws {
    try requireUnicode(on: connection)
    try connection.query("select pg_advisory_xact_lock(hashtext('beacond migrations'))")
    try connection.query(
      """
      create table if not exists migrations (
        version integer primary key, name text not null, applied_at timestamptz not null default now())
      """)
    let applied: Int = try connection.query("select coalesce(max(version), 0) from migrations")[0]
      .get(0)
    guard applied <= all.count else {
      throw Refusal(
        description: "the database has schema version \(applied), but this beacond knows only up "
          + "to \(all.count); upgrade beacond")
    }
    for (offset, migration) in all.enumerated().dropFirst(applied) {
      try connection.execute(script: migration.script)
      try connection.query("insert into migrations values (\(offset + 1), \(migration.name))")
    }
  }

  private static func requireUnicode(on connection: Connection) throws {
    let encoding: String = try connection.query("select current_setting('server_encoding')")[0]
      .get(0)
    guard ["UTF8", "SQL_ASCII"].contains(encoding) else {
      throw Refusal(description: "the database's encoding is \(encoding); create it with UTF8")
    }
  }
}
