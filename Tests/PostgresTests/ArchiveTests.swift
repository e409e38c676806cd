import Foundation
import Postgres
import PostgresTools
import TestSupport
import Testing

@Suite struct ArchiveTests {
  private let scratch: TemporaryDirectory
  private let pool: Pool
  /// `aisles` is dumped before the table that it refers to, and `later` does not exist.
  private let tables = ["shops", "aisles", "later"]

  init() async throws {
    scratch = try TemporaryDirectory()
    pool = try await Pool.empty()
    try await pool.run(
      """
      create table shops (id integer primary key);
      create table aisles (shop integer references shops deferrable);
      insert into shops values (1); insert into aisles values (1)
      """)
  }

  private func dump(_ tables: [String]) async throws -> Archive {
    let path = scratch["dump"].path
    let file = creat(path, 0o600)
    defer { close(file) }
    try await pool.withConnection { try $0.dump(tables: tables, to: file) }
    try await pool.run("insert into shops values (2); insert into aisles values (2)")
    return try Archive(path: path)
  }

  private func load(_ archive: Archive) async throws {
    try await pool.withConnection { [tables] in
      try $0.load(archive, tables: tables, before: "") { _ in "alter table aisles add name text" }
    }
  }

  private func aisles() async throws -> [Int32] {
    try await pool.value("select array(select shop from aisles order by 1)")
  }

  @Test func tablesThatReferToEachOtherAreReplacedAndCanThenBeAltered() async throws {
    try await load(dump(tables))
    #expect(try await aisles() == [1])
    #expect(try await pool.value("select array_agg(id) from shops") == [Int32(1)])
  }

  @Test func aBrokenReferenceChangesNothing() async throws {
    let archive = try await dump(["aisles"])
    #expect(await failure { try await load(archive) }?.message.contains("foreign key") == true)
    #expect(try await aisles() == [1, 2])
  }
}
