import BeaconContract
import BeaconRegistry
import RestMapping

extension V1Handlers {
  private typealias Routes = API.History

  static let history = [
    Handler(replying: Routes.list) { try await $0.history($1, at: Routes.list) },

    Handler(replying: Routes.ofBeacon) { call, query in
      if let id = query.beacon, try await call.registry.document(DocumentID(id)).revision == nil {
        throw APIError.unknown(id)
      }
      return try await call.history(query, at: Routes.ofBeacon)
    },

    Handler(replying: Routes.batches) { call, paging in
      let (batches, cursor) = try await call.registry.batches(paging, seenBy: call.sender())
      let next = cursor.map { HistoryPaging(limit: paging.limit, after: $0) }
      return BatchPage(
        batches: batches, next: next.map { call.pathPrefix + Routes.batches.link($0) })
    },

    Handler(replying: Routes.undo) { try await $0.registry.undo(change: $1.id, by: $0.author()) },

    Handler(replying: Routes.undoBatch) { call, step in
      var (outcome, cursor) = try await call.registry.undo(step, by: call.author())
      var next = step
      (next.paging.after, next.into) = (cursor, outcome.batch)
      if cursor != nil { outcome.next = call.pathPrefix + Routes.undoBatch.link(next) }
      return outcome
    },

    Handler(Routes.editMatching) { call, selection in
      let record = try await call.record()
      guard ["id", "uuid", "major", "minor"].allSatisfy({ record[$0] == nil }) else {
        throw APIError.badRequest("An identity cannot be changed; a filter goes in the query.")
      }
      let edit = try record.decoded(BeaconEdit.self).get()
      let outcome = try await call.registry.edit(
        matching: selection.filter, edit, by: call.author())
      return try call.warningOfTags(in: [edit], call.json(outcome))
    },

    Handler(replying: Routes.replaceDevice) { call, id in
      let replacement = try await call.record().decoded(Replacement.self).get()
      return try await call.registry.replace(id, with: replacement.with, by: call.author())
    },

    Handler(replying: Routes.preview) { call, _ in
      let (items, keepsExisting) = try await call.registrations()
      return try await call.registry.preview(
        items, keepingExisting: keepsExisting, by: call.author())
    },
  ]
}

extension Call {
  fileprivate func history(
    _ query: HistoryQuery, at route: Endpoint<HistoryQuery, Void, HistoryPage>
  ) async throws -> HistoryPage {
    let (changes, cursor) = try await registry.history(query, seenBy: sender())
    var next = query
    next.paging.after = cursor
    return HistoryPage(changes: changes, next: cursor.map { _ in pathPrefix + route.link(next) })
  }
}
