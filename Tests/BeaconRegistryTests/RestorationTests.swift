import Foundation
import Postgres
import PostgresTools
import TestDatabase
import TestSupport
import Testing

@testable import BeaconRegistry

@Suite struct RestorationTests {
  @Test func aBackupFromBeforeAMigrationGoesThroughIt() async throws {
    let scratch = try TemporaryDirectory()
    defer { withExtendedLifetime(scratch) {} }
    let database = try await TestDatabase.create()
    let registry = try await Registry(connectionString: database) { _ in }
    func run(_ script: String) async throws {
      try await registry.pool.withConnection { try $0.execute(script: script) }
    }
    try await run("insert into revisions values ('kept', 1, '1-a', 'old')")
    let path = scratch["old.dump"].path
    let file = creat(path, 0o600)
    defer { close(file) }
    try await Backups.write(from: database, to: file)

    let next = """
      alter table revisions rename body to content;
      update revisions set content = upper(content)
      """
    try await run("\(next); insert into revisions values ('lost', 1, '1-b', 'new')")
    let migrations = Migrations.all + [("next.sql", next)]
    try await Restoration(of: Archive(path: path), migrations: migrations)
      .run(on: registry, replacing: true)

    let (contents, applied) = try await registry.pool.withConnection {
      try $0.query(
        "select array(select content from revisions), array(select name from migrations order by version)"
      )[0].decode(([String], [String]).self)
    }
    #expect(contents == ["OLD"])
    #expect(applied == migrations.map(\.name))
    await registry.close()
  }
}
