package import BeaconContract
import Postgres

extension Registry {
  /// Begins to forget one deleted beacon, or every id that is deleted by now. Returns the job's id.
  package func beginPurging(_ id: BeaconID?) async throws -> Int {
    if let id {
      let document = try await document(DocumentID(id))
      guard document.revision != nil else {
        throw APIError.notFound("There is no deleted beacon \(id).")
      }
      guard document.body == nil else {
        throw APIError(
          status: 409, name: "conflict", reason: "Beacon \(id) is not deleted. Delete it first.")
      }
    }
    return try await writer.write { ledger in
      var job = StoredJob(.purge)
      job.info.beacon = id
      try job.setBookmark(Bookmark(through: RegistryState(reading: ledger.connection).updateSeq))
      return try job.begin(on: ledger.connection)
    }
  }

  package func purgeHorizon() async throws -> PurgeHorizon {
    try await pool.withConnection(PurgeHorizon.init(on:))
  }
}

private struct Bookmark: Codable {
  /// Later deletions stay.
  let through: Int
  var after = ""
}

extension Ledger {
  private static let idsPerStep = 200

  func purgeSome(for job: inout StoredJob) throws {
    var bookmark = try job.bookmark(as: Bookmark.self) ?? Bookmark(through: 0)
    let ids = try Document.deletedIDs(
      only: job.info.beacon.map(DocumentID.init), after: bookmark.after, through: bookmark.through,
      limit: Self.idsPerStep, on: connection)
    guard let last = ids.last else {
      job.info.beacon = nil
      return job.finish()
    }
    try lock(ids)
    let purged = ids.map { self[$0] }.filter { $0.body == nil && $0.seq <= bookmark.through }
    try Document.remove(purged, on: connection)
    try History.forget(purged.map(\.id), on: connection)
    try StoredJob.forget(purged.compactMap(\.id.beacon), on: connection)
    try PurgeHorizon.advance(past: purged, on: connection)
    job.info.removed += purged.count
    bookmark.after = last.text
    try job.setBookmark(bookmark)
  }
}
