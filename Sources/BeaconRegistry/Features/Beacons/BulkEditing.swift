package import BeaconContract
import RestMapping

extension Registry {
  /// Registers or updates many beacons in one transaction, and says what became of each item.
  package func register(
    _ items: [Result<Registration, InvalidValue>], keepingExisting: Bool, by author: Author
  ) async throws -> Receipt {
    let mutations = Self.mutations(for: items, keepingExisting: keepingExisting, by: author)
    return try await Receipt(of: items, apply(mutations, by: author)) { _, _ in }
  }

  /// What `register` would do, found by doing it in a transaction that is rolled back.
  package func preview(
    _ items: [Result<Registration, InvalidValue>], keepingExisting: Bool, by author: Author
  ) async throws -> RegistrationPreview {
    struct Rollback: Error { let results: MutationResults }
    let mutations = Self.mutations(for: items, keepingExisting: keepingExisting, by: author)
    let results: MutationResults
    do {
      results = try await writer.write { ledger -> MutationResults in
        let request = Mutation.Request(mutations: mutations, author: author)
        let outcomes = try Mutation.rehearse([request], in: ledger)[0]
        throw Rollback(results: MutationResults(outcomes: outcomes, updateSeq: 0))
      }
    } catch let rollback as Rollback {
      results = rollback.results
    }
    var changes: [RegistrationPreview.Change] = []
    let receipt = try Receipt(of: items, results) { index, outcome in
      let (before, after) = (outcome.previous, outcome.document)
      changes.append(
        RegistrationPreview.Change(
          index: index, document: after.id.text,
          action: before.body != nil && before.isAuthored ? "edit" : "register",
          fields: try RecordDifference(from: before.body, to: after.body).listed(ofBeacon: true)))
    }
    return RegistrationPreview(receipt, changes: changes)
  }

  private static func mutations(
    for items: [Result<Registration, InvalidValue>], keepingExisting: Bool, by author: Author
  ) -> [Mutation] {
    items.compactMap { try? $0.get() }
      .map { .register($0, keepingExisting: keepingExisting, by: author) }
  }

  /// Edits every beacon that matches, in one transaction.
  package func edit(matching filter: BeaconFilter, _ edit: BeaconEdit, by author: Author)
    async throws -> EditOutcome
  {
    let query = BeaconQuery(filter: filter, limit: Limits.batchItems)
    let (matches, more) = try await snapshot().page(query)
    guard more == nil else {
      throw APIError.tooLarge("More beacons match than the limit of \(Limits.batchItems).")
    }
    // Each gets a copy of the edit, so a small request could fill the memory.
    let bytes = edit.properties.value.map { JSONValue.object($0).description.utf8.count } ?? 0
    guard bytes * matches.count <= Limits.bodyBytes else {
      throw APIError.tooLarge(
        "The edit, once for each beacon, is over the limit of \(Limits.bodyBytes >> 20) MiB.")
    }
    let mutations = matches.map(\.entry.id).map { id in
      Mutation(id: DocumentID(id)) { document, ledger in
        // It may have changed since the index was read.
        guard let row = try document.beacon()?.row, filter.matches(row) else { return }
        try Mutation.edit(id, with: edit) { _ in true }.change(&document, ledger)
      }
    }
    let author = author.inBatch(noting: "edit of all that match a filter")
    return try await EditOutcome(apply(mutations, by: author), of: mutations.map(\.id), by: author)
  }
}

extension Receipt {
  /// `results` are those of the valid items.
  fileprivate init(
    of items: [Result<Registration, InvalidValue>], _ results: MutationResults,
    onChange: (_ index: Int, Mutation.Outcome) throws -> Void
  ) rethrows {
    self.init(updateSeq: results.updateSeq)
    var outcomes = results.outcomes[...]
    for (index, item) in items.enumerated() {
      switch item.flatMap({ _ in outcomes.removeFirst().mapError { InvalidValue($0.reason) } }) {
      case .success(let outcome) where outcome.isChanged:
        accepted += 1
        try onChange(index, outcome)
      case .success: duplicates += 1
      case .failure(let error): rejected.append(Rejection(index: index, reason: error.reason))
      }
    }
  }
}
