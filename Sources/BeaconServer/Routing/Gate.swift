import BeaconContract
import BeaconRegistry
import Foundation
import HTTPServer
import RestRouting

/// Lets a call through only with a key that its route accepts. It runs before any body is read.
struct Gate: Sendable {
  private let isPrivate: Bool
  private let configuredKey: Key.Hash?
  private let limiter: RateLimiter?

  init(settings: Settings) {
    isPrivate = settings.isPrivate
    configuredKey = settings.adminKey.map(Key.Hash.init(of:))
    limiter = settings.rateLimit.map(RateLimiter.init(perSecond:))
  }

  func admit(_ call: inout Call, to operation: APIOperation) async throws {
    // CouchDB's clients try their password on its welcome.
    guard operation.access != .open || operation.dialect == .couchDB else { return }
    let needed = if case .role(let role) = operation.access { role } else { Role.read }
    guard let secret = try Self.secret(in: call) else {
      if operation.access == .open || (needed == .read && !isPrivate) { return }
      throw APIError.keyNeeded
    }
    let hash = Key.Hash(of: secret)
    if hash == configuredKey {
      call.key = .configured
    } else {
      call.keyHash = hash
      call.keySnapshot = try await Self.keys(for: call, to: operation)
      call.key = call.keySnapshot?.key(hash)
    }
    guard let key = call.key else { throw APIError.wrongKey }
    guard key.role.includes(needed) else {
      throw APIError.forbidden("This needs the role \(needed), and the key has \(key.role).")
    }
    try limiter?.admit(key)
    // A client may take its time over a body, and must not pin an old index meanwhile.
    if operation.method != .get { call.keySnapshot = nil }
  }

  /// `stale` allows old rows. An old list of keys serves only while the database is down, and only
  /// for those reads and for monitors, which are needed most then.
  private static func keys(for call: Call, to operation: APIOperation) async throws -> Snapshot {
    let follower = call.registry.follower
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
    let value = parts.count == 2 ? parts[1].trimmingCharacters(in: .whitespaces) : ""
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
    hash.map { key($0) != nil } ?? true
  }
}

extension APIError {
  static let wrongKey = unauthorized("The key is wrong or revoked.")
  static let keyNeeded = unauthorized("This needs a key: send `Authorization: Bearer KEY`.")
}

/// Holds each key to a rate on this server, allowing a burst of one second's worth.
///
/// Unchecked because `lock` guards `busyUntil`.
final class RateLimiter: @unchecked Sendable {
  private let perSecond: Double
  private let lock = NSLock()
  /// When each key will have paid for the requests that it has made.
  private var busyUntil: [Int32: ContinuousClock.Instant] = [:]

  init(perSecond: Double) {
    self.perSecond = perSecond
  }

  func admit(_ key: Key) throws {
    let cost = Duration.seconds(1 / perSecond)
    let now = ContinuousClock.now
    try lock.withLock {
      let paidAt = max(busyUntil[key.id] ?? now, now) + cost
      let wait = paidAt - now - max(.seconds(1), cost)
      guard wait <= .zero else {
        throw Refusal(
          error: .rateLimited("The key is past its rate limit of \(perSecond) requests a second."),
          headers: ["Retry-After": "\(wait.components.seconds + 1)"])
      }
      busyUntil[key.id] = paidAt
    }
  }
}
