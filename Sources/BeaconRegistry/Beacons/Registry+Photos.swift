package import BeaconContract
import Postgres

extension Registry {
  package func photo(of id: BeaconID) async throws -> Photo {
    let content: Bytes? = try await pool.withConnection {
      try $0.query("select content from photos where beacon = \(id.column)").first?.get(0)
    }
    guard let content else { throw APIError.noPhoto(id) }
    return try Photo(bytes: content.bytes)
  }

  /// Nil deletes the photo.
  package func setPhoto(_ photo: Photo?, of id: BeaconID) async throws {
    defer { follower.wakeFeeds() }
    try await pool.write { connection in
      var ledger = try Ledger(locking: [DocumentID(id)], on: connection)
      var document = ledger[DocumentID(id)]
      guard document.body != nil else { throw APIError.unknown(id) }
      guard document.hasPhoto || photo != nil else { throw APIError.noPhoto(id) }
      try connection.query("delete from photos where beacon = \(id.column)")
      if let photo {
        try connection.query("insert into photos values (\(id.column), \(Bytes(photo.bytes)))")
      }
      document.hasPhoto = photo != nil
      ledger.record(document)
      _ = try ledger.save()
    }
  }
}

extension APIError {
  fileprivate static func noPhoto(_ id: BeaconID) -> Self {
    .notFound("Beacon \(id) has no photo.")
  }
}
