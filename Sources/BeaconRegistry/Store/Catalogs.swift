import Foundation
import Postgres

/// What every server holds in memory beside the documents.
///
/// A write calls `Ledger.noteChange(of:)`. Each server then reads that catalog again, before it
/// answers any request that arrives after the commit.
struct Catalogs: Sendable {
  enum Name: String, CaseIterable {
    case keys, venues, surveys
  }

  private(set) var keys: [Key.Hash: Key] = [:]
  private(set) var venues = Venues()
  private(set) var surveys = Surveys()

  /// Of those that have been read. One that nothing has written yet has no version.
  private var versions: [Name: UUID?] = [:]

  private mutating func read(_ name: Name, on connection: Connection) throws {
    switch name {
    case .keys: keys = try Key.unrevoked(on: connection)
    case .venues: venues = try Venues(reading: connection, after: venues)
    case .surveys: surveys = try Surveys(reading: connection, after: surveys)
    }
  }

  mutating func catchUp(_ names: [Name] = Name.allCases, on connection: Connection) throws {
    let rows = try connection.query("select name, version from catalogs", preparedAs: "catalogs")
    let current = Dictionary(
      uniqueKeysWithValues: try rows.map { try $0.decode((String, UUID).self) })
    for name in names where versions[name] != .some(current[name.rawValue]) {
      try read(name, on: connection)
      versions[name] = .some(current[name.rawValue])
    }
  }

  static func noteChange(of name: Name, on connection: Connection) throws {
    try connection.query("update registry set catalogs_version = gen_random_uuid()")
    try connection.query(
      """
      insert into catalogs (name) values (\(name.rawValue))
      on conflict (name) do update set version = excluded.version
      """)
  }
}
