package import BeaconContract
import Foundation
import Postgres
import SpatialIndex

/// `Changes`, with its rows already rendered.
package struct ChangePage: Sendable {
  package var updateSeq = 0
  package var epoch = ""
  package var reset = false
  package var more = false
  package var rows: [BeaconEntry] = []
  package var removed: [BeaconID] = []
  /// `epoch` without what a first sync adds to it.
  fileprivate var epochID = UUID?.none
}

extension Registry {
  /// The next page of changes, waiting for one as long as the query allows.
  package func changes(_ query: ChangesQuery) async throws -> ChangePage {
    let deadline = ContinuousClock.now + .seconds(query.waitSeconds ?? 0)
    var query = query
    while true {
      var page = try await self.page(of: query)
      guard page.rows.isEmpty, page.removed.isEmpty, !page.reset else { return page }
      (query.since, query.epoch) = (page.updateSeq, page.epoch)
      if page.more { continue }
      guard let epoch = page.epochID else { return page }
      let (hasNews, seq) = await feeds.waitForChange(
        in: query.area, after: page.updateSeq, of: epoch, until: deadline)
      (query.since, page.updateSeq) = (seq, seq)
      guard hasNews else { return page }
    }
  }

  private func page(of query: ChangesQuery) async throws -> ChangePage {
    let isFiltered = query.box != nil || query.venue != nil
    let isFeed = query.waitSeconds ?? 0 > 0
    if isFiltered || isFeed {
      let snapshot = try await snapshot()
      _ = try query.venue.map(snapshot.venues.existing)
      if isFiltered, let page = snapshot.firstSyncPage(of: query) { return page }
      if isFeed, let page = try await sharedPage(of: query, reaching: snapshot) { return page }
    }
    return try await pool.withConnection { try ChangePage(query, on: $0) }
  }

  /// Nil for a first sync, and for a feed that is far behind or of another epoch.
  private func sharedPage(of query: ChangesQuery, reaching snapshot: Snapshot) async throws
    -> ChangePage?
  {
    let since = query.since ?? snapshot.updateSeq
    let (epoch, began) = query.position ?? (snapshot.epoch, 0)
    guard since > 0, epoch == snapshot.epoch,
      let (items, through) = try await feeds.items(after: since, reaching: snapshot)
    else { return nil }
    var page = ChangePage()
    let cut = page.add(
      items, after: since, began: began, for: query, byteBudget: DocumentPage.byteBudget)
    page.end(at: cut ?? through, of: through, epoch: snapshot.epoch, began: began)
    return page
  }
}

extension ChangesQuery {
  fileprivate var area: FeedArea { FeedArea(box: box, venue: venue) }

  fileprivate var filter: BeaconFilter {
    var filter = BeaconFilter(box: box)
    filter.venue = venue
    return filter
  }

  /// While a first sync lasts, its epoch also carries the sequence number at which it began.
  fileprivate var position: (epoch: UUID?, began: Int)? {
    guard let parts = epoch?.split(separator: "~", maxSplits: 1).map(String.init) else {
      return nil
    }
    return (try? UUID(parsing: parts.first ?? ""), parts.dropFirst().first.flatMap { Int($0) } ?? 0)
  }
}

extension ChangePage {
  fileprivate mutating func end(at seq: Int, of last: Int, epoch: UUID, began: Int) {
    (updateSeq, more, epochID) = (seq, seq < last, epoch)
    self.epoch = epoch.lowercased + (seq < began ? "~\(began)" : "")
  }

  /// Returns the sequence number at which the page became full, if it did before the last item.
  fileprivate mutating func add(
    _ items: [FeedItem], after since: Int, began: Int, for query: ChangesQuery,
    byteBudget: Int
  ) -> Int? {
    let (area, limit) = (query.area, query.limit ?? ChangesQuery.defaultLimit)
    var (reached, bytes) = (since, 0)
    for item in items {
      guard rows.count + removed.count < limit, bytes < byteBudget else {
        return reached
      }
      if let row = item.row(in: area, isBrief: query.isBrief) {
        rows.append(row)
        bytes += row.byteCount
      } else if item.seq > began, let id = item.beacon, area.meets(item.reach, after: since) {
        removed.append(id)
      }
      reached = item.seq
    }
    return nil
  }

  fileprivate init(_ query: ChangesQuery, on connection: Connection) throws {
    let state = try RegistryState(reading: connection)
    var since = query.since ?? state.updateSeq
    let epoch = query.position.map(\.epoch) ?? state.epoch
    let isKnown = try epoch.map { try state.hasPassed(seq: since, epoch: $0, on: connection) }
    reset = since > 0 && isKnown != true
    if reset { since = 0 }
    // What was gone by then was never sent, and listing it would tell what an erased key had heard.
    let began = since == 0 ? state.updateSeq : query.position?.began ?? 0

    // Going no further than `state` keeps the sequence number inside the epoch sent with it.
    let page = try DocumentPage(
      changedAfter: since, through: state.updateSeq, reaching: query.box, venue: query.venue,
      limit: query.limit ?? ChangesQuery.defaultLimit, on: connection)
    // Asked after the page, so that a purge which has thinned it shows.
    if since > 0, query.epoch != nil, try max(since, began) < PurgeHorizon(on: connection).seq {
      var anew = query
      anew.since = 0
      self = try ChangePage(anew, on: connection)
      reset = true
      return
    }
    let items = try page.documents.map { try FeedItem($0) }
    _ = add(items, after: since, began: began, for: query, byteBudget: .max)
    end(
      at: page.mayHaveMore ? page.documents.last?.seq ?? since : state.updateSeq,
      of: state.updateSeq, epoch: state.epoch, began: began)
  }
}

extension Snapshot {
  /// Each page sorts all that are left, so the database is better at a box of more pages than this.
  private static let mostFirstPages = 50

  /// A page of a first sync, which is a listing in the order of the changes. Nil for any other page.
  fileprivate func firstSyncPage(of query: ChangesQuery) -> ChangePage? {
    guard let since = query.since else { return nil }
    let began = since == 0 ? updateSeq : query.position?.began ?? 0
    guard since == 0 || (query.position?.epoch == epoch && since < began && began <= updateSeq)
    else { return nil }

    let (filter, limit) = (query.filter, query.limit ?? ChangesQuery.defaultLimit)
    var left: [(seq: Int, entry: BeaconEntry)] = []
    func take(_ entry: BeaconEntry) -> Bool {
      if entry.seq > since, entry.seq <= began, filter.matches(entry) {
        left.append((entry.seq, entry))
      }
      return left.count <= Self.mostFirstPages * limit
    }
    if let box = query.box {
      for piece in box.pieces { index.beacons.forEach(in: piece, take) }
    } else {
      index.beaconsByID.forEach(after: nil, take)
    }
    guard left.count <= Self.mostFirstPages * limit else { return nil }

    var (page, reached, bytes) = (ChangePage(), since, 0)
    for (seq, entry) in left.sorted(by: { $0.seq < $1.seq }).prefix(limit)
    where bytes < DocumentPage.byteBudget {
      page.rows.append(query.isBrief ? Match(entry: entry).brief.entry : entry)
      (reached, bytes) = (seq, bytes + entry.byteCount)
    }
    page.end(
      at: page.rows.count < left.count ? reached : began, of: updateSeq, epoch: epoch, began: began)
    return page
  }
}
