import Foundation
import Postgres
import TestDatabase
import TestSupport
import Testing

@testable import BeaconRegistry

@Suite struct MigrationTests {
  @Test func theBinaryCarriesExactlyTheFilesOfTheSQLFolder() throws {
    let folder = checkout.appending(path: "sql")
    let names = try FileManager.default.contentsOfDirectory(atPath: folder.path)
      .filter { $0.hasSuffix(".sql") }.sorted()
    #expect(Migrations.all.map(\.name) == names)
    for (offset, migration) in Migrations.all.enumerated() {
      #expect(Int(migration.name.prefix(3)) == offset + 1)
      let file = try String(contentsOf: folder.appending(path: migration.name), encoding: .utf8)
      #expect(migration.script == file)
    }
  }

  @Test func serversThatStartTogetherShareOneSchema() async throws {
    let database = try await TestDatabase.create()
    let ids = try await withThrowingTaskGroup { group in
      for _ in 0..<4 {
        group.addTask {
          let registry = try await Registry(connectionString: database) { _ in }
          await registry.close()
          return registry.id
        }
      }
      return try await group.reduce(into: Set<UUID>()) { $0.insert($1) }
    }
    #expect(ids.count == 1)
  }

  @Test func aNewerSchemaIsRefused() async throws {
    let database = try await TestDatabase.create()
    let registry = try await Registry(connectionString: database) { _ in }
    try await registry.pool.withConnection {
      try $0.execute(script: "insert into migrations values (99, '099_future.sql')")
    }
    await registry.close()
    let refusal = await #expect(throws: Migrations.Refusal.self) {
      try await Registry(connectionString: database) { _ in }
    }
    #expect(
      refusal?.description
        == "the database has schema version 99, but this beacond knows only up to "
        + "\(Migrations.all.count); upgrade beacond")
  }
}
