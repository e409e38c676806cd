import Foundation
package import Postgres

extension Connection {
  /// Has `pg_dump` write those of `tables` that exist, as of one moment, to an open file or pipe.
  package func dump(tables: [String], to descriptor: Int32) throws {
    guard try !isPooled() else {
      throw PostgresError(
        "this connection goes through a pooler such as PgBouncer, where pg_dump would change the "
          + "settings of connections that others use; connect to PostgreSQL itself")
    }
    let version: Int = try query("select current_setting('server_version_num')::int / 10000")[0]
      .get(0)
    let program = try ClientProgram(
      PostgresPrograms.find("pg_dump", nearestFrom: version),
      ["--format=custom", "--encoding=UTF8", "--no-acl"] + tables.map { "--table=\($0)" },
      connectingLike: self, output: Descriptor(owning: dup(descriptor)))
    try program.finish { isCancelled }
  }
}
