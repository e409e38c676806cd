package import BeaconContract
import Postgres

extension Registry {
  package func keys() async throws -> [KeyInfo] {
    try await pool.withConnection(Key.list(on:))
  }

  package func createKey(_ request: KeyRequest) async throws -> IssuedKey {
    try request.name.checkAsLabel("name")
    guard !request.name.isEmpty else { throw InvalidValue("name must say whose key it is") }
    return try await writer.write { try $0.issue(request) }
  }

  /// Makes an admin key if there is none, or in any case when `replacing` the old one.
  ///
  /// `save` runs before the commit, so that a key never exists which nobody holds.
  package func createAdminKey(
    named name: String, replacing old: Key.Hash? = nil, always: Bool = false,
    save: @escaping @Sendable (String) throws -> Void
  ) async throws -> Bool {
    try await writer.write { ledger in
      try ledger.noteChange(of: .keys)
      let keys = try Key.unrevoked(on: ledger.connection)
      guard always || !keys.values.contains(where: { $0.role == .admin }) else { return false }
      if let old = old.flatMap({ keys[$0] }) { _ = try Key.revoke(old.id, on: ledger.connection) }
      try save(ledger.issue(KeyRequest(name: name, role: .admin)).key)
      return true
    }
  }

  /// Returns how many sightings were erased. A key stays listed while it has any.
  package func revokeKey(_ revocation: KeyRevocation) async throws -> Int {
    let unknown = APIError.notFound("There is no key \(revocation.id).")
    guard let id = Int32(exactly: revocation.id) else { throw unknown }
    try await writer.write { ledger in
      try ledger.noteChange(of: .keys)
      guard try Key.revoke(id, on: ledger.connection) else { throw unknown }
    }
    let erased = revocation.erasesSightings ? try await eraseSightings(ofKey: id) : 0
    try await writer.write { try Key.deleteUnlessItHasSightings(id, on: $0.connection) }
    return erased
  }
}

extension Ledger {
  fileprivate func issue(_ request: KeyRequest) throws -> IssuedKey {
    try noteChange(of: .keys)
    let secret = "bk_" + Hashing.randomBytes(20).hex
    let id = try Key.insert(request, hash: Key.Hash(of: secret), on: connection)
    return IssuedKey(id: id, key: secret, name: request.name, role: request.role)
  }
}
