package import BeaconContract
import Foundation
import Postgres

extension Registry {
  package func keys() async throws -> [KeyInfo] {
    try await pool.withConnection { [keyUses] in try Key.list(usedAt: keyUses.all, on: $0) }
  }

  /// Stores the time at most once a minute for each key, and keeps no request waiting for it.
  package func noteUse(ofKey hash: Key.Hash) {
    guard let time = keyUses.note(hash) else { return }
    Task.detached { [pool] in
      try? await pool.withConnection { try Key.noteUse(hash, at: time, on: $0) }
    }
  }

  package func createKey(_ request: KeyRequest) async throws -> IssuedKey {
    try request.validate()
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
      guard always || !keys.values.contains(where: { $0.role == .admin && !$0.hasExpired }) else {
        return false
      }
      if let old = old.flatMap({ keys[$0] }) { _ = try Key.revoke(old.id, on: ledger.connection) }
      try save(ledger.issue(KeyRequest(name: name, role: .admin)).key)
      return true
    }
  }

  /// Returns how many sightings were erased. A key stays listed while it has any.
  package func revokeKey(_ revocation: KeyRevocation) async throws -> Int {
    let unknown = APIError.notFound("There is no key \(revocation.id).")
    guard let id = Int32(exactly: revocation.id) else { throw unknown }
    let job = try await writer.write { ledger -> Int? in
      // Writes that were let in before this are over, and none can follow.
      try ledger.noteChange(of: .keys)
      guard try Key.revoke(id, on: ledger.connection) else { throw unknown }
      guard revocation.erasesSightings else {
        try Key.deleteUnlessItHasSightings(id, on: ledger.connection)
        return nil
      }
      return try ledger.beginErasing(
        SightingErasure(keyID: revocation.id, beacon: nil, from: nil, to: nil))
    }
    guard let job else { return 0 }
    return try await finish(job: job).removed
  }
}

/// When this server last noted each key's use.
///
/// Unchecked because `lock` guards `times`.
final class KeyUses: @unchecked Sendable {
  private let lock = NSLock()
  private var times: [Key.Hash: Date] = [:]

  var all: [Key.Hash: Date] { lock.withLock { times } }

  /// Nil if it was noted within the last minute.
  func note(_ hash: Key.Hash) -> Date? {
    let now = Date()
    return lock.withLock {
      if let last = times[hash], abs(now.timeIntervalSince(last)) < 60 { return nil }
      times[hash] = now
      return now
    }
  }
}

extension Ledger {
  /// A later venue with the same id is not the one that the keys were given.
  func releaseKeys(of venue: String) throws {
    try noteChange(of: .keys)
    try Key.forget(venue: venue, on: connection)
  }

  fileprivate func issue(_ request: KeyRequest) throws -> IssuedKey {
    try noteChange(of: .keys)
    for venue in request.edits { _ = try venues.coordinate(of: nil, in: venue) }
    let secret = "bk_" + Hashing.randomBytes(20).hex
    let id = try Key.insert(request, hash: Key.Hash(of: secret), on: connection)
    return IssuedKey(id: id, key: secret, name: request.name, role: request.role)
  }
}
