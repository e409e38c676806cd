import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer
import RestRouting

/// Lets a call through only with a key that its route accepts. It runs before any body is read.
struct Gate: Sendable {
  private let isPrivate: Bool
  private let configuredKey: Key.Hash?
  let limits: RateLimits

  init(settings: Settings) {
    isPrivate = settings.isPrivate
    configuredKey = settings.adminKey.map(Key.Hash.init(of:))
    limits = RateLimits(settings: settings)
  }

  func admit(_ call: inout Call, to operation: APIOperation) async throws {
    // CouchDB's clients try their password on its welcome.
    guard operation.access != .open || operation.dialect == .couchDB else { return }
    guard let secret = try Self.secret(in: call) else {
      if operation.access == .open { return }
      try limits.admitKeyless(call.request)
      if operation.access == .role(.read), !isPrivate { return }
      throw APIError.keyNeeded
    }
    let hash = Key.Hash(of: secret)
    if hash == configuredKey {
      call.key = .configured
    } else {
      call.keyHash = hash
      call.keySnapshot = try await Self.keys(with: hash, for: call, to: operation)
      call.key = call.keySnapshot?.key(hash)
    }
    guard let key = call.key, !key.hasExpired else {
      try limits.admitKeyless(call.request)
      throw call.key == nil ? APIError.wrongKey : .unauthorized("The key has expired.")
    }
    if call.keyHash != nil { call.registry.noteUse(ofKey: hash) }
    try Self.check(key, mayCall: operation, pathValues: call.pathValues)
    try limits.requests?.admit(key.id)
    // A client may take its time over a body, and must not pin an old index meanwhile.
    if operation.method != .get { call.keySnapshot = nil }
  }

  private static func check(_ key: Key, mayCall operation: APIOperation, pathValues: [String])
    throws
  {
    guard let needed = operation.access.role, !key.role.includes(needed) else { return }
    guard operation.access == .editor, !key.edits.isEmpty else {
      throw APIError.forbidden("This needs the role \(needed), and the key has \(key.role).")
    }
    for (name, venue) in zip(operation.path.placeholders, pathValues) where name == "venue" {
      guard key.mayEdit(venue) else { throw key.refusal("This is the venue \(venue.quoted)") }
    }
  }

  /// `stale` allows old rows. An old list of keys serves only while the database is down, and only
  /// for those reads and for monitors, which are needed most then.
  private static func keys(with hash: Key.Hash, for call: Call, to operation: APIOperation)
    async throws -> Snapshot
  {
    let follower = call.registry.follower
    // The transaction that stores sightings refuses a revoked key by itself.
    if operation.method == .post, operation.path == API.report.operation.path,
      let latest = follower.latest,
      latest.key(hash) != nil
    {
      return latest
    }
    guard call.allowsStale || operation.path == API.metrics.operation.path,
      let latest = follower.latest
    else { return try await call.currentSnapshot() }
    if follower.isFailing { return latest }
    return (try? await call.currentSnapshot()) ?? latest
  }

  private static func secret(in call: Call) throws -> String? {
    guard let header = call.request.headers["Authorization"] else {
      return call.dialect == .ichnaea ? call.query[.key].flatMap { $0.isEmpty ? nil : $0 } : nil
    }
    let parts = header.split(separator: " ", maxSplits: 1)
    let scheme = parts.first?.lowercased()
    let value = parts.count == 2 ? String(parts[1].drop(while: \.isWhitespace)) : ""
    if scheme == "bearer" { return value }
    if scheme == "basic", let pair = Data(base64Encoded: value),
      let colon = pair.firstIndex(of: UInt8(ascii: ":"))
    {
      return String(decoding: pair[colon...].dropFirst(), as: UTF8.self)
    }
    throw APIError.unauthorized(
      "Authorization must be `Bearer KEY`, or Basic with the key as password.")
  }
}

extension Snapshot {
  /// Whether a call that was let in earlier may still go on.
  func stillAdmits(_ hash: Key.Hash?) -> Bool {
    hash.map { key($0)?.hasExpired == false } ?? true
  }
}

extension APIError {
  static let wrongKey = unauthorized("The key is wrong, revoked or expired.")
  static let keyNeeded = unauthorized("This needs a key: send `Authorization: Bearer KEY`.")
}
