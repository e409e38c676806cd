package import BeaconContract
package import Foundation
import Postgres
import RestMapping

extension Registry {
  package func history(_ query: HistoryQuery, seenBy key: Key) async throws -> (
    changes: [RecordChange], next: Int?
  ) {
    let page = try await pool.withConnection { try History.page(query, seenBy: key, on: $0) }
    let changes = try page.entries.map { entry in
      let isBeacon = entry.document.beacon != nil
      return try RecordChange(
        id: entry.id, at: entry.at, by: entry.author, document: entry.document.text,
        action: entry.action, batch: entry.batch, undoes: entry.undoes,
        before: entry.before?.shown(ofBeacon: isBeacon) ?? .null,
        after: entry.after?.shown(ofBeacon: isBeacon) ?? .null,
        fields: RecordDifference(from: entry.before, to: entry.after).listed(ofBeacon: isBeacon))
    }
    return (changes, page.next)
  }

  package func batches(_ paging: HistoryPaging, seenBy key: Key) async throws -> (
    batches: [EditBatch], next: Int?
  ) {
    try await pool.withConnection { try History.batches(paging, seenBy: key, on: $0) }
  }

  package func undo(change id: Int, by author: Author) async throws -> EditOutcome {
    let entry = try await pool.withConnection { try History.entry(id, seenBy: author.key, on: $0) }
    guard let entry else { throw APIError.notFound("There is no change \(id) in the history.") }
    let author = author.inBatch(noting: "undo of change \(id)")
    let results = try await apply([.undo(entry)], by: author)
    guard try results.outcomes[0].get().isChanged else {
      throw APIError.conflict("Those fields are as they were before that change already.")
    }
    return EditOutcome(results, of: [entry.document], by: author)
  }

  /// Undoes one page of a batch's changes, in one transaction. `next` is where the following starts.
  package func undo(_ step: BatchUndo, by author: Author) async throws -> (
    outcome: EditOutcome, next: Int?
  ) {
    let paging = HistoryPaging(
      limit: step.paging.limit ?? Limits.pageRows, after: step.paging.after)
    let query = HistoryQuery(batch: step.batch, paging: paging)
    let page = try await pool.withConnection { [key = author.key] in
      try History.page(query, seenBy: key, on: $0)
    }
    guard !page.entries.isEmpty || paging.after != nil else {
      throw APIError.notFound("There is no batch \(step.batch) in the history.")
    }
    var author = author
    author.batch = step.into ?? author.batch
    author = author.inBatch(noting: "undo of \(step.batch)")
    let results = try await apply(page.entries.map(Mutation.undo), by: author)
    return (EditOutcome(results, of: page.entries.map(\.document), by: author), page.next)
  }

  /// Returns how many changes it forgot.
  package func pruneHistory(before cutoff: Date) async throws -> Int {
    var total = 0
    while !Task.isCancelled {
      let count = try await pool.withConnection { try History.deleteSome(before: cutoff, on: $0) }
      guard count > 0 else { break }
      total += count
    }
    return total
  }
}

extension Mutation {
  /// Puts back the fields that an edit changed, unless they have been edited since.
  fileprivate static func undo(_ entry: HistoryEntry) -> Self {
    var mutation = Mutation(id: entry.document) { document, ledger in
      guard !entry.isCarried else {
        throw APIError.conflict("It followed from a change to its venue or plan; change that back.")
      }
      // What only another registry observed goes with the edit. What was heard here stays.
      let isHeard = document.observation.sightings != entry.adopted ?? 0
      guard let (body, isAuthored) = try entry.record(undoing: document, isHeard: isHeard) else {
        return
      }
      let venue = try document.beacon()?.record.venue
      if body != document.body || isAuthored != document.isAuthored {
        document.revise(to: body, authored: isAuthored)
      }
      if entry.adopted != nil, !isHeard { document.observation = Observation() }
      if let restored = try document.beacon()?.record.venue, restored != venue,
        try ledger.venues[restored] == nil
      {
        throw APIError.conflict("Its venue \(restored.quoted) is gone; make that first.")
      }
    }
    mutation.undoes = entry.id
    return mutation
  }
}

extension HistoryEntry {
  /// The body with this edit taken out of it. Nil if it is out already.
  fileprivate func record(undoing current: Document, isHeard: Bool) throws -> (
    body: DocumentBody?, isAuthored: Bool
  )? {
    let isWritten = current.body != nil && current.isAuthored
    guard let after else {
      if !isWritten { return current.body != nil && !wasAuthored ? nil : (before, wasAuthored) }
      if current.body == before { return nil }
      throw APIError.conflict("It has been registered again since.")
    }
    guard let before else { return try removal(of: current, made: after, isHeard: isHeard) }
    guard let body = current.body, isWritten || !isAuthored else {
      if !wasAuthored { return nil }
      throw APIError.conflict("It has been deleted since.")
    }
    let members = try body.members()
    if try members == after.members() { return (before, wasAuthored) }
    let difference = try RecordDifference(from: before, to: after)
    let (reverted, count) = difference.countReverted(in: members)
    if reverted == count { return nil }
    try Self.refuse(editsOf: difference.conflicts(with: members))
    return (try DocumentBody(difference.reverting(members)), true)
  }

  /// A beacon that has been heard meanwhile loses its record, but not its sightings.
  private func removal(of current: Document, made after: DocumentBody, isHeard: Bool) throws -> (
    body: DocumentBody?, isAuthored: Bool
  )? {
    guard current.body != nil, current.isAuthored || !(isAuthored || isHeard) else { return nil }
    let since = try RecordDifference(from: after, to: current.body).listed(ofBeacon: false)
    try Self.refuse(editsOf: since.map(\.field) + (current.hasPhoto ? ["photo"] : []))
    guard isHeard, let beacon = document.beacon else { return (nil, wasAuthored) }
    return (DocumentBody(identifying: beacon), false)
  }

  private static func refuse(editsOf fields: [String]) throws {
    guard !fields.isEmpty else { return }
    let names = fields.prefix(5).map(\.quoted).joined(separator: ", ")
    throw APIError.conflict("It has been edited since, in \(names).")
  }
}

extension EditOutcome {
  init(_ results: MutationResults, of ids: [DocumentID], by author: Author) {
    self.init(batch: author.batch ?? "")
    for (id, result) in zip(ids, results.outcomes) {
      switch result {
      case .success(let outcome) where outcome.isChanged: changed += 1
      case .success: unchanged += 1
      case .failure(let error): rejected.append(Rejection(document: id.text, reason: error.reason))
      }
    }
  }
}
