package import BeaconContract
import Foundation
import Postgres
import RestMapping

/// The table `hooks`.
extension Hook {
  fileprivate static let queue: SQL = "deliveries join events on events.id = deliveries.event"

  static func all(on connection: Connection) throws -> [Hook] {
    try connection.query(
      """
      select id, url, types, format, created_at, delivered_at, dropped, failing, failures, gone,
        (select count(*) from \(queue) where hook = hooks.id)
      from hooks order by id
      """
    ).map { row in
      var hook = try Hook(
        id: row.get(0), url: row.get(1),
        events: (row.get(2) as [String]).map(RegistryEvent.Kind.init(rawValue:)),
        format: Format(rawValue: row.get(3)), createdAt: row.get(4))
      (hook.deliveredAt, hook.dropped, hook.failing) = try (row.get(5), row.get(6), row.get(7))
      hook.failures = try failures(in: row.get(8))
      (hook.isDisabled, hook.waiting) = try (row.get(9), row.get(10))
      return hook
    }
  }

  fileprivate static func failures(in json: Bytes) throws -> [Failure] {
    try Mapper().decode([Failure].self, from: Data(json.bytes))
  }

  /// Nil if there are `limit` already.
  static func insert(_ hook: HookRequest, secret: [UInt8], limit: Int, on connection: Connection)
    throws -> Int?
  {
    try connection.query("select pg_advisory_xact_lock(hashtext('beacond hooks'))")
    return try connection.query(
      """
      insert into hooks (url, types, format, secret)
      select \(hook.url), \(hook.events.map(\.rawValue)), \(hook.format.rawValue), \(Bytes(secret))
      where (select count(*) from hooks) < \(limit) returning id
      """
    ).first?.get(0)
  }

  /// Whether it was there.
  static func delete(_ id: Int, on connection: Connection) throws -> Bool {
    let deleted = try connection.query("delete from hooks where id = \(id)")
    try connection.query("delete from deliveries where hook = \(id)")
    return deleted.affectedCount > 0
  }

  /// Takes or keeps each hook that has something to deliver now, unless another server holds it.
  static func hold(as holder: UUID, seconds: Double, on connection: Connection) throws -> [Int] {
    try connection.query(
      """
      update hooks set holder = \(holder), held_until = now() + \(seconds) * interval '1 second'
      where id in (
        select id from hooks
        where (holder = \(holder) or held_until < now()) and paused_until <= now() and not gone
          and exists (select from \(queue) where hook = hooks.id and postponed_until <= now())
        for update skip locked)
      returning id
      """
    ).map { try $0.get(0) }
  }
}

/// One event that one hook has yet to deliver: a row of `deliveries`, with what sending it takes.
package struct Delivery: Sendable {
  package let event: RegistryEvent
  package let hook: Int
  package let url: String
  package let format: Hook.Format
  package let secret: [UInt8]
  /// The hook's failed attempts in a row, at any event.
  package let failing: Int
  /// How often the receiver has refused this event.
  let refusals: Int
  private let eventID: Int
  private let failures: [Hook.Failure]

  private static let keptFailures = 10

  /// Nil if nothing is due, or the hook is no longer this holder's.
  static func next(of hook: Int, heldBy holder: UUID, on connection: Connection) throws -> Self? {
    try connection.query(
      """
      select \(StoredEvent.names), url, format, secret, failing, refusals, failures
      from hooks, \(Hook.queue)
      where hooks.id = \(hook) and hook = \(hook) and holder = \(holder) and not gone
        and paused_until <= now() and postponed_until <= now()
      order by postponed_until, event limit 1
      """, preparedAs: "next_delivery"
    ).first.map { row in
      try Self(
        event: StoredEvent.event(in: row), hook: hook, url: row.get(4),
        format: Hook.Format(rawValue: row.get(5)), secret: (row.get(6) as Bytes).bytes,
        failing: row.get(7), refusals: row.get(8), eventID: row.get(0),
        failures: Hook.failures(in: row.get(9)))
    }
  }

  func noteSuccess(on connection: Connection) throws {
    try connection.enqueue(
      "update hooks set delivered_at = now(), failing = 0 where id = \(hook)",
      preparedAs: "hook_succeeded")
    try connection.enqueue(
      "delete from deliveries where event = \(eventID) and hook = \(hook)", preparedAs: "delivered")
  }

  func noteFailure(_ reason: String, then retry: Retry, on connection: Connection) throws {
    let latest = [Hook.Failure(at: Date(), event: event.id, reason: reason)] + failures
    let json = try Mapper().encode(Array(latest.prefix(Self.keptFailures)))
    try connection.query(
      """
      update hooks set failing = failing + 1, failures = \(String(decoding: json, as: UTF8.self)),
        paused_until = now() + \(retry.pause) * interval '1 second', gone = \(retry.isNever)
      where id = \(hook)
      """)
    guard !retry.isNever else {
      try connection.query("delete from deliveries where hook = \(hook)")
      return
    }
    try connection.query(
      """
      update deliveries set refusals = \(retry.refusals),
        postponed_until = coalesce(now() + \(retry.postponement) * interval '1 second', '-infinity')
      where event = \(eventID) and hook = \(hook)
      """)
  }

  /// Gives up on the events up to that id, which are about to expire.
  static func drop(through last: Int, on connection: Connection) throws {
    try connection.query(
      """
      update hooks set dropped = dropped + expired.count
      from (select hook, count(*) from \(Hook.queue) where event <= \(last) group by hook) expired
      where hooks.id = expired.hook
      """)
    try connection.query("delete from deliveries where event <= \(last)")
  }
}
