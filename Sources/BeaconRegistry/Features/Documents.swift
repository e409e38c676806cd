package import BeaconContract

/// Who makes an edit, and as part of what.
package struct Author: Sendable {
  package let key: Key
  /// Edits that share one are undone as one.
  package var batch: String?
  /// What the batch is, such as the name of a file.
  package var note: String?

  package init(key: Key, batch: String? = nil, note: String? = nil) {
    (self.key, self.batch, self.note) = (key, batch, note)
  }

  /// In a batch of its own, unless it names one.
  func inBatch(noting text: String? = nil) -> Author {
    Author(key: key, batch: batch ?? EditBatch.newID(), note: note ?? text)
  }
}

/// A change to one document, decided once that document is locked.
package struct Mutation: Sendable {
  package let id: DocumentID
  /// Throws an `APIError` or an `InvalidValue` to refuse this change alone.
  let change: @Sendable (inout Document, Ledger) throws -> Void
  /// The change in the history that this takes back.
  var undoes: Int?
  /// Of the exported row that this applies.
  var stamp: ExportStamp?

  struct Request: Sendable {
    let mutations: [Mutation]
    let author: Author
  }

  package struct Outcome: Sendable {
    package fileprivate(set) var document: Document
    package let isCreated: Bool
    let isChanged: Bool
    let previous: Document
  }

  /// CouchDB's write: `body`, or deletion when it is nil, provided that `base` is current.
  package static func write(_ id: DocumentID, body: DocumentBody?, over base: Revision?) -> Self {
    Mutation(id: id) { document, _ in
      if document.revision == nil { document.revision = base }
      guard document.isCurrent(base, forDeletion: body == nil) else { throw APIError.conflict }
      document.revise(to: body)
    }
  }

  /// CouchDB's `DELETE`, which unlike a write refuses a document that is not there.
  package static func delete(_ id: DocumentID, over base: Revision?) -> Self {
    Mutation(id: id) { document, ledger in
      guard document.body != nil else { throw document.absence }
      try write(id, body: nil, over: base).change(&document, ledger)
    }
  }

  /// Applies the mutations of several requests in order, in the caller's transaction.
  static func apply(_ requests: [Request], in ledger: Ledger) throws -> [MutationResults] {
    let outcomes = try rehearse(requests, in: ledger)
    try ledger.saveEdits()
    let updateSeq = try ledger.save().state.updateSeq
    // Saving works out what follows from a record, such as its zone.
    func saved(_ outcome: Outcome) -> Outcome {
      var saved = outcome
      let last = ledger[outcome.document.id]
      if last.revision == outcome.document.revision { saved.document = last }
      return saved
    }
    return outcomes.map {
      MutationResults(outcomes: $0.map { $0.map(saved) }, updateSeq: updateSeq)
    }
  }

  /// The same, with nothing saved yet.
  static func rehearse(_ requests: [Request], in ledger: Ledger) throws -> [[Result<
    Outcome, APIError
  >]] {
    try ledger.lock(requests.flatMap(\.mutations).map(\.id))
    ledger.journal.unread = requests.flatMap(\.mutations).filter { $0.stamp != nil }.map(\.id)
    return try requests.map { request in
      // Every version stays in memory, and a tiny edit makes a version of a large document.
      var rewrittenBytes = 0
      return try request.mutations.map { mutation -> Result<Outcome, APIError> in
        if ledger.hasChanged(mutation.id) {
          rewrittenBytes += ledger[mutation.id].body?.bytes.count ?? 0
          guard rewrittenBytes <= Limits.bodyBytes else { return .failure(tooManyRewrites) }
        }
        return try mutation.apply(to: ledger, by: request.author)
      }
    }
  }

  private static let tooManyRewrites = APIError.tooLarge(
    "The batch repeats ids whose documents add up to over \(Limits.bodyBytes >> 20) MiB.")

  func apply(to ledger: Ledger, by author: Author) throws -> Result<Outcome, APIError> {
    let before = ledger[id]
    var document = before
    do {
      try ledger.check(before, mayBeChangedBy: author.key)
      try change(&document, ledger)
      try ledger.check(document, after: before, mayBeSavedBy: author.key)
    } catch {
      guard error is APIError || error is InvalidValue, let refusal = APIError(error) else {
        throw error
      }
      return .failure(refusal)
    }
    ledger.record(document)
    try ledger.noteKind(after: before)
    document = ledger[id]
    try ledger.noteEdit(from: before, to: document, by: author) { entry in
      (entry.undoes, entry.stamp) = (undoes, stamp?.description)
      if let stamp, case .foreign = try ledger.standing(of: before, to: stamp, for: author) {
        entry.isCopy = true
      }
    }
    return .success(
      Outcome(
        document: document, isCreated: before.body == nil, isChanged: document != before,
        previous: before))
  }
}

extension Document {
  /// Whether someone who last saw `base` has missed no edit. The record that a first sighting
  /// makes is no edit, but only those who have seen it may delete it.
  fileprivate func isCurrent(_ base: Revision?, forDeletion: Bool) -> Bool {
    if base == revision { return true }
    guard body != nil else { return base == nil }
    return !isAuthored && !forDeletion
      && (base == nil || Revision(after: base, body: body) == revision)
  }
}

extension APIError {
  static func conflict(_ reason: String) -> Self {
    Self(status: 409, name: "conflict", reason: reason)
  }
}

package struct MutationResults: Sendable {
  package let outcomes: [Result<Mutation.Outcome, APIError>]
  package let updateSeq: Int
}

extension Registry {
  /// Commits the mutations that are not refused.
  package func apply(_ mutations: [Mutation], by author: Author) async throws -> MutationResults {
    let author = mutations.count > 1 ? author.inBatch() : author
    return try await documentWrites.submit(Mutation.Request(mutations: mutations, author: author))
  }

  package func apply(_ mutation: Mutation, by author: Author) async throws -> Mutation.Outcome {
    try await apply([mutation], by: author).outcomes[0].get()
  }
}
