import BeaconContract
import Foundation
import Postgres

/// One owner's edit, as the table `history` has it.
struct HistoryEntry: Sendable {
  var id = 0
  var at = Date()
  var document: DocumentID
  var keyID: Int32 = 0
  var author = ""
  var batch: String?
  /// Of its batch.
  var note: String?
  var before: DocumentBody?
  var after: DocumentBody?
  var wasAuthored = false
  var isAuthored = true
  var venueBefore: String?
  var venueAfter: String?
  /// The count of sightings, if the edit gave an unheard beacon something observed.
  var adopted: Int?
  var undoes: Int?
  /// Whether it followed from a change to a venue or a plan.
  var isCarried = false
  /// Of the exported row that made it.
  var stamp: String?
  /// Whether that row was another registry's.
  var isCopy = false

  var action: String {
    if undoes != nil { return "undo" }
    if isCarried { return "venue" }
    return after == nil ? "delete" : before == nil || !wasAuthored ? "register" : "edit"
  }
}

/// The owners' edits of one transaction.
struct Journal {
  fileprivate var entries: [HistoryEntry] = []
  /// The newest edit of each document that has been asked about, or edited here.
  fileprivate var latest: [DocumentID: HistoryEntry] = [:]
  /// Those that may be asked about, which are then read together.
  var unread: [DocumentID] = []
  /// Who is changing a venue or a plan.
  var carrier: Author?
}

extension Ledger {
  /// Notes what an owner did to a document, unless that was nothing.
  func noteEdit(
    from before: Document, to after: Document, by author: Author,
    _ explain: (inout HistoryEntry) throws -> Void = { _ in }
  ) throws {
    let isAdoption = before.observation.isBlank && !after.observation.isBlank
    guard before.revision != after.revision || isAdoption else { return }
    var entry = HistoryEntry(document: after.id)
    (entry.keyID, entry.batch, entry.note) = (author.key.id, author.batch, author.note)
    (entry.before, entry.after) = (before.body, after.body)
    (entry.wasAuthored, entry.isAuthored) = (before.isAuthored, after.isAuthored)
    (entry.venueBefore, entry.venueAfter) = try (
      before.beacon()?.record.venue, after.beacon()?.record.venue
    )
    entry.adopted = isAdoption ? after.observation.sightings : nil
    try explain(&entry)
    journal.entries.append(entry)
    journal.latest[entry.document] = entry
  }

  /// Records a beacon that a change to its venue or plan has carried along.
  func recordCarried(_ document: Document) throws {
    if let author = journal.carrier {
      try check(document, mayBeCarriedBy: author.key)
      try noteEdit(from: self[document.id], to: document, by: author) { $0.isCarried = true }
    }
    record(document)
  }

  /// Call it before `save`, which keeps other writers waiting.
  func saveEdits() throws {
    try History.insert(journal.entries, on: connection)
    journal.entries = []
  }

  /// Of a document in `journal.unread`.
  func latestEdit(of id: DocumentID) throws -> HistoryEntry? {
    if !journal.unread.isEmpty {
      for entry in try History.latest(of: journal.unread, on: connection)
      where journal.latest[entry.document] == nil {
        journal.latest[entry.document] = entry
      }
      journal.unread = []
    }
    return journal.latest[id]
  }
}

extension Observation {
  /// Whether nothing has been observed.
  var isBlank: Bool {
    sightings == 0 && estimate == nil && lastSeen == nil && reported == Reported() && floor == nil
      && venue == nil
  }
}
