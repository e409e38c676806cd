package import BeaconContract
import Foundation
import Postgres

/// Who is asking.
package struct Key: Hashable, Sendable {
  package let id: Int32
  package let role: Role
  /// The venues in which it may edit, sorted. `Scope.swift` says what that means.
  package fileprivate(set) var edits: [String] = []
  fileprivate(set) var isKnownOnly = false
  fileprivate var expiresAt: Date?

  package var hasExpired: Bool { expiresAt.map { $0 <= Date() } ?? false }

  /// The admin key that the operator configures, which is in no table.
  package static let configured = Key(id: 0, role: .admin)

  /// What is kept in place of a secret. Keys are random, so a slow hash would add nothing.
  package struct Hash: Hashable, Sendable {
    let bytes: Bytes

    package init(of secret: String) {
      bytes = Bytes(Hashing.digest(Array(secret.utf8), count: 32))
    }

    fileprivate init(stored bytes: Bytes) {
      self.bytes = bytes
    }
  }
}

/// The table.
extension Key {
  private static let columns: SQL =
    "id, hash, name, role, edits, known_only, expires_at, created_at, revoked_at, last_used_at"

  private static func terms(in row: Row) throws -> KeyRequest {
    try KeyRequest(
      name: row.get(2), role: Role(rawValue: row.get(3)) ?? .read, edits: row.get(4),
      isKnownOnly: row.get(5), expiresAt: row.get(6))
  }

  static func unrevoked(on connection: Connection) throws -> [Hash: Key] {
    var keys: [Hash: Key] = [:]
    for row in try connection.query("select \(columns) from keys where revoked_at is null") {
      let terms = try terms(in: row)
      var key = Key(id: try row.get(0), role: terms.role)
      (key.edits, key.isKnownOnly, key.expiresAt) = (
        terms.edits, terms.isKnownOnly, terms.expiresAt
      )
      keys[Hash(stored: try row.get(1))] = key
    }
    return keys
  }

  static func requireUnrevoked(_ ids: [Int32], on connection: Connection) throws {
    let stored = Array(Set(ids).subtracting([configured.id]))
    guard !stored.isEmpty else { return }
    let alive = try connection.query(
      "select id from keys where id = any(\(stored)) and revoked_at is null")
    guard alive.count == stored.count else {
      throw APIError.unauthorized("The key has been revoked.")
    }
  }

  /// - Parameter uses: What this server knows, which may not be stored yet.
  static func list(usedAt uses: [Hash: Date], on connection: Connection) throws -> [KeyInfo] {
    try connection.query("select \(columns) from keys order by id").map { row in
      let times: [Date?] = try [row.get(9), uses[Hash(stored: row.get(1))]]
      return try KeyInfo(
        id: row.get(0), terms(in: row), createdAt: row.get(7), revokedAt: row.get(8),
        lastUsedAt: times.compactMap { $0 }.max())
    }
  }

  /// By its hash, since after a restore its id may be another key's.
  static func noteUse(_ hash: Hash, at time: Date, on connection: Connection) throws {
    try connection.query(
      "update keys set last_used_at = greatest(last_used_at, \(time)) where hash = \(hash.bytes)")
  }

  static func forget(venue: String, on connection: Connection) throws {
    try connection.query(
      "update keys set edits = array_remove(edits, \(venue)) where \(venue) = any(edits)")
  }

  /// Returns its id.
  static func insert(_ request: KeyRequest, hash: Hash, on connection: Connection) throws -> Int {
    try connection.query(
      """
      insert into keys (name, role, hash, edits, known_only, expires_at)
      values (\(request.name), \(request.role.rawValue), \(hash.bytes), \(request.edits),
        \(request.isKnownOnly), \(request.expiresAt)) returning id
      """)[0].get(0)
  }

  /// False if there is no such key.
  static func revoke(_ id: Int32, on connection: Connection) throws -> Bool {
    try connection.query(
      "update keys set revoked_at = coalesce(revoked_at, now()) where id = \(id)"
    )
    .affectedCount == 1
  }

  /// Nil if there is no such key.
  static func isRevoked(_ id: Int32, on connection: Connection) throws -> Bool? {
    try connection.query("select revoked_at is not null from keys where id = \(id)").first
      .map { try $0.get(0) }
  }

  static func deleteUnlessItHasSightings(_ id: Int32, on connection: Connection) throws {
    try connection.query(
      "delete from keys where id = \(id) and not exists (select from contributions where key_id = \(id))"
    )
  }
}

/// What the check of a key's scope asks of other tables.
extension Key {
  /// Whether it may take a beacon that only sightings have touched. No venue but its own may have
  /// heard that, and its own sightings count only where they are the only ones.
  func mayClaim(_ id: BeaconID, on connection: Connection) throws -> Bool {
    try connection.query(
      """
      select coalesce(bool_and(venue = any(\(edits))), true) and (
        coalesce(bool_or(key_id <> \(self.id)), false) or not exists (
          select from contributions where beacon = \(id.column) and key_id <> \(self.id)))
      from heard_floors where beacon = \(id.column) and venue <> ''
      """)[0].get(0)
  }

  /// Locks the gateway's row, and makes one if there is none, so that no rival can.
  static func holder(ofGateway id: String, on connection: Connection) throws -> (
    venue: String?, isAuthored: Bool
  ) {
    try connection.query(
      """
      insert into gateways as old (id) values (\(id))
      on conflict (id) do update set authored = old.authored returning venue, authored
      """)[0].decode((String?, Bool).self)
  }
}
