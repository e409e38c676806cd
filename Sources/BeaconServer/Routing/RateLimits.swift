import BeaconContract
import Foundation
import HTTPServer
import RestRouting

/// The operator's limits, which each server keeps by itself.
struct RateLimits: Sendable {
  /// By the key's id.
  let requests: RateLimiter<Int32>?
  let sightings: RateLimiter<Int32>?
  private let keyless: RateLimiter<[UInt8]>?
  private let proxies: Int

  init(settings: Settings) {
    requests = settings.rateLimit.map {
      RateLimiter($0, "requests", of: "The key", burst: .seconds(1))
    }
    // Senders save sightings up, and a page asks for many things as it opens.
    sightings = settings.sightingLimit.map {
      RateLimiter($0, "sightings", of: "The key", burst: .seconds(60))
    }
    keyless = settings.keylessLimit.map {
      RateLimiter($0, "requests", of: "This address, without a valid key,", burst: .seconds(10))
    }
    proxies = settings.proxies
  }

  func admitKeyless(_ request: Request) throws {
    try keyless?.admit(Self.network(of: client(of: request)))
  }

  /// Each proxy adds its own client at the end. What comes before those, anyone can make up.
  private func client(of request: Request) -> String {
    guard proxies > 0 else { return request.remoteAddress }
    let chain = request.headers.fields.filter { $0.name.lowercased() == "x-forwarded-for" }
      .flatMap { $0.value.split(separator: ",") }
    return chain.suffix(proxies).first?.trimmingCharacters(in: .whitespaces)
      ?? request.remoteAddress
  }

  /// An IPv4 address, or the 64 bits that one IPv6 subscriber gets. Empty for anything else.
  private static func network(of address: String) -> [UInt8] {
    // Some proxies add the port.
    var host = address[...]
    if host.first == "[" {
      host = host.dropFirst().prefix { $0 != "]" }
    } else if host.count(where: { $0 == ":" }) == 1 {
      host = host.prefix { $0 != ":" }
    }
    let text = String(host.prefix { $0 != "%" })
    var bytes = [UInt8](repeating: 0, count: 16)
    if inet_pton(AF_INET, text, &bytes) == 1 { return Array(bytes[..<4]) }
    guard inet_pton(AF_INET6, text, &bytes) == 1 else { return [] }
    let isIPv4 = bytes.starts(with: [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255])
    return Array(isIPv4 ? bytes[12...] : bytes[..<8])
  }
}

/// Holds each of many senders to a rate.
///
/// Unchecked because `lock` guards the variables.
final class RateLimiter<Sender: Hashable>: @unchecked Sendable {
  private let perSecond: Double
  private let burst: Duration
  private let reason: String
  private let lock = NSLock()
  /// When each will have paid for what it has sent. Nil stands for all who found no room.
  private var busyUntil: [Sender?: ContinuousClock.Instant] = [:]
  private var sweptAt = ContinuousClock.now

  private static var mostSenders: Int { 100_000 }

  init(_ perSecond: Double, _ things: String, of subject: String, burst: Duration) {
    self.perSecond = perSecond
    self.burst = burst
    reason = "\(subject) is past its rate limit of \(perSecond) \(things) a second."
  }

  /// More than a burst is let in whole once the sender owes nothing, so that no batch is stuck.
  func admit(_ sender: Sender, count: Int = 1) throws {
    guard count > 0 else { return }
    let cost = Duration.seconds(Double(count) / perSecond)
    let now = ContinuousClock.now
    try lock.withLock {
      if now > sweptAt + .seconds(10) {
        (busyUntil, sweptAt) = (busyUntil.filter { $0.value > now }, now)
      }
      let payer = busyUntil.count < Self.mostSenders || busyUntil[sender] != nil ? sender : nil
      let paidAt = max(busyUntil[payer] ?? now, now) + cost
      let wait = paidAt - now - max(burst, cost)
      guard wait <= .zero else {
        throw Refusal(
          error: .rateLimited(reason), headers: ["Retry-After": "\(wait.components.seconds + 1)"])
      }
      busyUntil[payer] = paidAt
    }
  }
}
