package import BeaconContract
package import Foundation
import Postgres

extension Registry {
  /// Each costs a row for every event, and a thread while its receiver hangs.
  private static let mostHooks = 100
  /// How long a server that has died keeps others from its hooks.
  private static let holdSeconds = 4.0

  package func hooks(timeout: Duration = .seconds(10)) async throws -> [Hook] {
    try await pool.withConnection(timeout: timeout) { try Hook.all(on: $0) }
  }

  package func createHook(_ request: HookRequest) async throws -> (id: Int, secret: [UInt8]) {
    let secret = Hashing.randomBytes(32)
    let id = try await pool.withTransaction {
      try Hook.insert(request, secret: secret, limit: Self.mostHooks, on: $0)
    }
    guard let id else {
      throw InvalidValue("there are \(Self.mostHooks) hooks, which is the limit")
    }
    return (id, secret)
  }

  package func deleteHook(_ id: Int) async throws {
    guard try await pool.withTransaction({ try Hook.delete(id, on: $0) }) else {
      throw APIError.notFound("There is no hook \(id).")
    }
  }

  /// The hooks for which this server is to deliver. It keeps them by asking again every second.
  package func holdHooks(as holder: UUID) async throws -> [Int] {
    try await pool.withConnection { try Hook.hold(as: holder, seconds: Self.holdSeconds, on: $0) }
  }

  /// Notes that the previous one has been delivered, and gives the next.
  package func delivery(of hook: Int, heldBy holder: UUID, after previous: Delivery?) async throws
    -> Delivery?
  {
    try await pool.withTransaction { connection in
      try previous?.noteSuccess(on: connection)
      return try Delivery.next(of: hook, heldBy: holder, on: connection)
    }
  }

  /// - Parameter status: Nil if the receiver did not answer.
  package func noteFailure(
    of delivery: Delivery, status: Int?, reason: String, retryAfter: Duration = .zero
  ) async throws {
    let retry = Retry(
      after: status, failing: delivery.failing, refusals: delivery.refusals,
      asked: retryAfter / .seconds(1))
    try await pool.withTransaction { try delivery.noteFailure(reason, then: retry, on: $0) }
  }
}

/// What follows a failed attempt. Times are in seconds.
///
/// A hook delivers in order, so it pauses as a whole. But a receiver may choke on one event, and
/// one that it keeps refusing goes behind the rest.
struct Retry: Sendable {
  private static let refusalsInOrder = 5
  private static let longestPause = 600.0, longestPostponement = 3_600.0

  let isNever: Bool
  let refusals: Int
  let pause: Double
  let postponement: Double?

  /// `failing` and `refusals` are the counts before this attempt, and `asked` is its `Retry-After`.
  init(after status: Int?, failing: Int, refusals earlier: Int, asked: Double) {
    func backoff(_ count: Int, upTo limit: Double) -> Double {
      min(pow(2, Double(count)), limit) * .random(in: 0.8...1)
    }
    let mayBeTheEvent = [400, 409, 413, 422, 500].contains(status)
    isNever = status == 410
    refusals = earlier + (mayBeTheEvent ? 1 : 0)
    let isPostponed = refusals >= Self.refusalsInOrder
    postponement = isPostponed ? backoff(refusals, upTo: Self.longestPostponement) : nil
    let wasBehind = mayBeTheEvent && earlier >= Self.refusalsInOrder
    pause = max(
      wasBehind ? 1 : backoff(failing, upTo: Self.longestPause),
      min(asked, Self.longestPostponement))
  }
}
