import Foundation
package import Postgres

extension Connection {
  /// Has `pg_dump` write those of `tables` that exist, as of one moment, to an open file or pipe.
  /// It changes its session's settings, so the connection must not be a pooler's.
  package func dump(tables: [String], to descriptor: Int32) throws {
    let version: Int = try query("select current_setting('server_version_num')::int / 10000")[0]
      .get(0)
    let program = try ClientProgram(
      PostgresPrograms.find("pg_dump", nearestFrom: version),
      ["--format=custom", "--encoding=UTF8", "--no-acl"] + tables.map { "--table=\($0)" },
      connectingLike: self, output: Descriptor(owning: dup(descriptor)))
    try program.finish { isCancelled }
  }
}

extension Connection {
  /// Replaces the rows of `tables` with those in `archive`, by way of `psql`.
  ///
  /// It is one transaction with the two scripts, and is committed only once the archive has been
  /// read to its end, so any failure or interruption leaves the database as it was.
  ///
  /// Those of `tables` that exist after `before` are emptied together. The rows come in the archive's
  /// order, so a foreign key between them must be `deferrable`. It is checked before `after` runs.
  ///
  /// - Parameter after: Given the tables that the archive held. It may throw to give up.
  package func load(
    _ archive: Archive, tables: [String], before: String, after: (Set<String>) throws -> String
  ) throws {
    let session = try ScriptSession(connectingLike: self)
    try session.send("begin isolation level read committed;\n\(before);\n".utf8)
    // Restarting a sequence makes its later change part of the transaction too.
    try session.send(
      """
      select 'truncate ' || string_agg(name, ', ') || ' restart identity'
      from unnest('{\(tables.joined(separator: ","))}'::text[]) name
      where to_regclass(name) is not null \\gexec
      set constraints all deferred;

      """.utf8)
    var loaded: Set<String> = []
    var isWanted = false
    try archive.read { piece in
      switch piece {
      case .table(let name, let columns):
        isWanted = tables.contains(name)
        guard isWanted else { return }
        guard loaded.insert(name).inserted else {
          throw PostgresError("the file holds several tables named \(name)")
        }
        try session.send("copy \(name) \(columns) from stdin;\n".utf8)
      case .row(let line):
        if isWanted { try session.send(line) }
      case .endOfTable:
        if isWanted { try session.send("\\.\n".utf8) }
      case .sequence(let name, let state):
        guard tables.contains(where: { name == "\($0)_id_seq" }) else { return }
        try session.send("select setval('\(name)', \(state));\n".utf8)
      }
    }
    try session.send("set constraints all immediate;\n\(after(loaded));\ncommit;\n".utf8)
    try session.finish()
  }
}

/// A `psql` that runs what it is sent, and stops at the first error.
private final class ScriptSession {
  private let program: ClientProgram
  private var input: Descriptor?
  private var pending: [UInt8] = []

  init(connectingLike connection: Connection) throws {
    let pipe = try Descriptor.pipe()
    input = pipe.writing
    program = try ClientProgram(
      PostgresPrograms.find("psql"), ["--no-psqlrc", "--set=ON_ERROR_STOP=1"],
      connectingLike: connection, input: pipe.reading, output: Descriptor("/dev/null", O_WRONLY))
  }

  deinit {
    input = nil  // The end of its input is what stops psql soonest.
  }

  func send(_ bytes: some Sequence<UInt8>) throws {
    pending += bytes
    if pending.count > 1 << 16 { try flush() }
  }

  func finish() throws {
    try flush()
    input = nil
    try program.finish()
  }

  private func flush() throws {
    do {
      try input?.write(pending)
      pending.removeAll(keepingCapacity: true)
    } catch {
      // Why it stopped reading explains more than the broken pipe.
      input = nil
      try program.finish()
      throw error
    }
  }
}
