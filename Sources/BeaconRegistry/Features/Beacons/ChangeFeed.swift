package import BeaconContract
import Foundation
import Postgres

extension Registry {
  /// The next page of changes, waiting for one as long as the query allows.
  package func changes(_ query: ChangesQuery) async throws -> Changes {
    let deadline = ContinuousClock.now + .seconds(query.waitSeconds ?? 0)
    var query = query
    while true {
      let changes = try await pool.withConnection { [query] in try Changes(query, on: $0) }
      guard changes.rows.isEmpty, changes.removed.isEmpty, !changes.reset else { return changes }
      (query.since, query.epoch) = (changes.updateSeq, changes.epoch)
      if changes.more { continue }
      guard await follower.waitForChange(from: changes.updateSeq, until: deadline) else {
        return changes
      }
    }
  }
}

extension Changes {
  fileprivate init(_ query: ChangesQuery, on connection: Connection) throws {
    let state = try RegistryState(reading: connection)
    var since = query.since ?? state.updateSeq
    // While a first sync lasts, its epoch also carries the sequence number at which it began.
    let parts = query.epoch?.split(separator: "~", maxSplits: 1).map(String.init)
    let epoch = parts.map { try? UUID(parsing: $0.first ?? "") } ?? state.epoch
    let isKnown = try epoch.map { try state.hasPassed(seq: since, epoch: $0, on: connection) }
    let reset = since > 0 && isKnown != true
    if reset { since = 0 }
    // What was gone by then was never sent, and listing it would tell what an erased key had heard.
    let began = since == 0 ? state.updateSeq : parts?.dropFirst().first.flatMap { Int($0) } ?? 0

    // Going no further than `state` keeps the sequence number inside the epoch sent with it.
    let page = try DocumentPage(
      changedAfter: since, through: state.updateSeq,
      limit: query.limit ?? ChangesQuery.defaultLimit, on: connection)
    let listed = BeaconFilter(box: query.box)
    var rows: [Beacon] = []
    var removed: [BeaconID] = []
    for document in page.documents {
      if let beacon = try document.beacon()?.row, listed.matches(beacon) {
        rows.append(beacon)
      } else if let id = document.id.beacon, document.seq > began {
        removed.append(id)
      }
    }
    let reached = page.mayHaveMore ? page.documents.last?.seq ?? since : state.updateSeq
    self.init(
      updateSeq: reached, epoch: state.epoch.lowercased + (reached < began ? "~\(began)" : ""),
      reset: reset,
      more: reached < state.updateSeq, rows: rows, removed: removed)
  }
}
