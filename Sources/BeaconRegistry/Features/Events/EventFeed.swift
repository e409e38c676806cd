package import BeaconContract
package import Foundation
import Postgres

extension Registry {
  private static let firstPoll = ContinuousClock.now

  /// Readers that wait all wake together, so that one question serves them.
  private static var nextPoll: ContinuousClock.Instant {
    let interval = Duration.milliseconds(250)
    return firstPoll + interval * (Int(firstPoll.duration(to: .now) / interval) + 1)
  }

  /// The next page of events and whether more are ready, waiting as long as the query allows.
  package func events(_ query: EventsQuery) async throws -> (page: EventPage, hasMore: Bool) {
    let deadline = ContinuousClock.now + .seconds(query.waitSeconds ?? 0)
    let limit = query.limit ?? Limits.defaultPageRows
    var last = try await lastEventID(asOf: .now)
    var since = query.since ?? last
    var isFromStart = query.since == 0
    while true {
      let (events, expired) = try await pool.withConnection { [since, last] in
        try (
          StoredEvent.page(after: since, through: last, of: query.kinds, limit: limit + 1, on: $0),
          StoredEvent.lastExpiredID(on: $0)
        )
      }
      let missed = since < expired && !isFromStart
      (since, isFromStart) = (max(since, last), false)
      while events.isEmpty, !missed, last <= since, .now < deadline, !follower.isStopping {
        let tick = min(deadline, Self.nextPoll)
        try await Task.sleep(until: tick)
        last = try await lastEventID(asOf: tick)
      }
      guard last <= since else { continue }
      let hasMore = events.count > limit
      let page = EventPage(
        events: Array(events.prefix(limit)),
        since: hasMore ? events[limit - 1].id : since.description, missed: missed)
      return (page, hasMore)
    }
  }

  private func lastEventID(asOf moment: ContinuousClock.Instant) async throws -> Int {
    try await eventChecks.outcome(after: moment) { [pool] in
      try await pool.withConnection { try StoredEvent.lastID(on: $0) }
    }
  }

  /// Deletes the events that were written before `cutoff`, delivered or not, and counts them.
  package func pruneEvents(before cutoff: Date) async throws -> Int {
    var pruned = 0
    while !Task.isCancelled {
      let count = try await pool.withTransaction(timeout: .seconds(60)) {
        try StoredEvent.expireSome(before: cutoff, on: $0)
      }
      guard count > 0 else { break }
      pruned += count
    }
    return pruned
  }
}
