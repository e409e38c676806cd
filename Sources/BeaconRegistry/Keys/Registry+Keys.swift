package import BeaconContract
import Foundation
import Postgres

extension Registry {
  package func keys() async throws -> [KeyInfo] {
    try await pool.withConnection { connection in
      try connection.query("select id, name, role, created_at, revoked_at from keys order by id")
        .map { row in
          let (id, name, role, created, revoked) = try row.decode(
            (Int, String, String, Date, Date?).self)
          return KeyInfo(
            id: id, name: name, role: Role(rawValue: role) ?? .read, createdAt: created,
            revokedAt: revoked)
        }
    }
  }

  package func createKey(_ request: KeyRequest) async throws -> IssuedKey {
    try request.name.checkAsLabel("name")
    guard !request.name.isEmpty else { throw InvalidValue("name must say whose key it is") }
    return try await pool.write { try Self.insertKey(request, on: $0) }
  }

  /// Makes an admin key if there is none, or in any case when `replacing` the old one.
  ///
  /// `save` runs before the commit, so that a key never exists which nobody holds.
  package func createAdminKey(
    named name: String, replacing old: Key.Hash? = nil, always: Bool = false,
    save: @escaping @Sendable (String) throws -> Void
  ) async throws -> Bool {
    try await pool.write { connection in
      try Self.noteKeysChanged(on: connection)
      let admins = try connection.query(
        "select id from keys where role = 'admin' and revoked_at is null")
      guard always || admins.isEmpty else { return false }
      if let old {
        try connection.query(
          "update keys set revoked_at = coalesce(revoked_at, now()) where hash = \(old.bytes)")
      }
      try save(Self.insertKey(KeyRequest(name: name, role: .admin), on: connection).key)
      return true
    }
  }

  /// Returns how many sightings were erased. A key stays listed while it has any.
  package func revokeKey(_ revocation: KeyRevocation) async throws -> Int {
    let unknown = APIError.notFound("There is no key \(revocation.id).")
    guard let id = Int32(exactly: revocation.id) else { throw unknown }
    try await pool.write { connection in
      try Self.noteKeysChanged(on: connection)
      let revoked = try connection.query(
        "update keys set revoked_at = coalesce(revoked_at, now()) where id = \(id)")
      guard revoked.affectedCount == 1 else { throw unknown }
    }
    let erased = revocation.erasesSightings ? try await eraseSightings(ofKey: id) : 0
    try await pool.write { connection in
      guard
        try connection.query("select true from contributions where key_id = \(id) limit 1").isEmpty
      else { return }
      try connection.query("delete from keys where id = \(id)")
    }
    return erased
  }

  private static func insertKey(_ request: KeyRequest, on connection: Connection) throws
    -> IssuedKey
  {
    try noteKeysChanged(on: connection)
    let secret = "bk_" + Hashing.randomBytes(20).hex
    let inserted = try connection.query(
      """
      insert into keys (name, role, hash)
      values (\(request.name), \(request.role.rawValue), \(Key.Hash(of: secret).bytes)) returning id
      """)
    return IssuedKey(
      id: try inserted[0].get(0), key: secret, name: request.name, role: request.role)
  }

  /// Every server sees this with its next question to the database, and reads the keys again.
  private static func noteKeysChanged(on connection: Connection) throws {
    try connection.query("update registry set keys_version = gen_random_uuid()")
  }
}
