package import BeaconContract
import Postgres

extension Registry {
  package func photo(of id: BeaconID) async throws -> Photo {
    let photo = try await pool.withConnection { try Photo(of: id, on: $0) }
    guard let photo else { throw APIError.noPhoto(id) }
    return photo
  }

  /// Nil deletes the photo.
  package func setPhoto(_ photo: Photo?, of id: BeaconID, by key: Key) async throws {
    try await writer.write { ledger in
      try ledger.lock([DocumentID(id)])
      var document = ledger[DocumentID(id)]
      guard document.body != nil else { throw APIError.unknown(id) }
      try ledger.check(document, mayBeChangedBy: key)
      guard document.hasPhoto || photo != nil else { throw APIError.noPhoto(id) }
      try Photo.save(photo, of: id, on: ledger.connection)
      document.hasPhoto = photo != nil
      ledger.record(document, isNews: true)
      try ledger.save()
    }
  }
}

extension APIError {
  fileprivate static func noPhoto(_ id: BeaconID) -> Self {
    .notFound("Beacon \(id) has no photo.")
  }
}
