package import BeaconContract
import Foundation
import Postgres

/// Who is asking.
package struct Key: Hashable, Sendable {
  package let id: Int32
  package let role: Role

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
  static func unrevoked(on connection: Connection) throws -> [Hash: Key] {
    var keys: [Hash: Key] = [:]
    for row in try connection.query("select id, role, hash from keys where revoked_at is null") {
      let (id, role, hash) = try row.decode((Int32, String, Bytes).self)
      keys[Hash(stored: hash)] = Role(rawValue: role).map { Key(id: id, role: $0) }
    }
    return keys
  }

  /// Call while holding the registry's row, which revoking also takes. A write that was let in just
  /// before its key was revoked then cannot land after that key's erasure.
  static func requireUnrevoked(_ ids: [Int32], on connection: Connection) throws {
    let stored = Array(Set(ids).subtracting([configured.id]))
    guard !stored.isEmpty else { return }
    let alive = try connection.query(
      "select id from keys where id = any(\(stored)) and revoked_at is null")
    guard alive.count == stored.count else {
      throw APIError.unauthorized("The key has been revoked.")
    }
  }

  static func list(on connection: Connection) throws -> [KeyInfo] {
    try connection.query("select id, name, role, created_at, revoked_at from keys order by id")
      .map { row in
        let (id, name, role, created, revoked) = try row.decode(
          (Int, String, String, Date, Date?).self)
        return KeyInfo(
          id: id, name: name, role: Role(rawValue: role) ?? .read, createdAt: created,
          revokedAt: revoked)
      }
  }

  /// Returns its id.
  static func insert(_ request: KeyRequest, hash: Hash, on connection: Connection) throws -> Int {
    try connection.query(
      """
      insert into keys (name, role, hash)
      values (\(request.name), \(request.role.rawValue), \(hash.bytes)) returning id
      """)[0].get(0)
  }

  /// False if there is no such key.
  static func revoke(_ id: Int32, on connection: Connection) throws -> Bool {
    try connection.query(
      "update keys set revoked_at = coalesce(revoked_at, now()) where id = \(id)"
    )
    .affectedCount == 1
  }

  static func deleteUnlessItHasSightings(_ id: Int32, on connection: Connection) throws {
    try connection.query(
      "delete from keys where id = \(id) and not exists (select from contributions where key_id = \(id))"
    )
  }
}
