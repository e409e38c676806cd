package import BeaconContract

/// How a beacon or a plain document is stored: one row of `documents`, or the place for one.
package struct Document: Hashable, Sendable {
  package internal(set) var id: DocumentID
  /// Nil if the document has never existed.
  package internal(set) var revision: Revision?
  /// Nil if it is deleted, or has never existed.
  package internal(set) var body: DocumentBody?
  package internal(set) var seq = 0
  var spatialSeq = 0
  /// False while only sightings have touched it, when there is no edit to conflict with.
  var isAuthored = false
  var hasPhoto = false
  var observation = Observation()
  var reach = Reach()

  init(absent id: DocumentID) {
    self.id = id
  }

  /// CouchDB's reason for a 404.
  package var absence: APIError { .notFound(revision == nil ? "missing" : "deleted") }

  /// Makes the next revision. Deleting, by a nil `body`, also forgets all that was observed.
  mutating func revise(to body: DocumentBody?, authored: Bool = true) {
    if body == nil { (observation, hasPhoto) = (Observation(), false) }
    revision = Revision(after: revision, body: body)
    self.body = body
    isAuthored = authored
  }

  /// Nil unless this is a live beacon.
  package func beacon() throws -> BeaconState? { try content()?.beacon }

  /// Pass the record if it is known already, and the body is then not read.
  func content(record: BeaconRecord? = nil) throws -> Change.Content? {
    guard let body, let revision else { return nil }
    guard let id = id.beacon else { return .plain(body) }
    return .beacon(
      BeaconState(
        id: id, revision: revision, seq: seq,
        record: try record ?? (isAuthored ? BeaconRecord(body) : BeaconRecord()),
        observation: observation, hasPhoto: hasPhoto, isAuthored: isAuthored))
  }
}
