package import BeaconContract
import RestMapping

extension Registry {
  /// Gives a beacon's record and place to a new device, and retires it: both, or neither.
  package func replace(_ old: BeaconID, with new: BeaconID, by author: Author) async throws
    -> Beacon
  {
    guard old != new else { throw InvalidValue("a beacon cannot replace itself") }
    let author = author.inBatch(noting: "replace \(old)")
    return try await writer.write { ledger in
      try ledger.lock([old, new].map(DocumentID.init))
      let retirement = Mutation.edit(old, with: BeaconEdit(status: .set(.retired))) { _ in true }
      let predecessor = ledger[DocumentID(old)]
      for mutation in [retirement, .succeed(predecessor, with: new)] {
        _ = try mutation.apply(to: ledger, by: author).get()
      }
      try ledger.saveEdits()
      try ledger.save()
      guard let row = try ledger.beacon(new)?.row else { throw APIError.unknown(new) }
      return row
    }
  }
}

extension Mutation {
  fileprivate static func succeed(_ predecessor: Document, with id: BeaconID) -> Self {
    Mutation(id: DocumentID(id)) { document, ledger in
      guard let old = try predecessor.beacon(), let record = predecessor.body else { return }
      // A slip in the id must not overwrite another beacon.
      if let own = try document.beacon(), own.record.coordinate != nil, own.row.status == .active {
        throw APIError.conflict(
          "\(id) is in service at a position of its own. If it has been taken from there, retire it first."
        )
      }
      var members = try DocumentBody(identifying: id).members()
      for (name, value) in try record.members() where members[name] == nil { members[name] = value }
      if members["id"]?.string.flatMap(BeaconID.init) == old.id { members["id"] = nil }
      if old.record.isRetired { members[BeaconField.status.name] = nil }
      if old.record.fields[.name] == nil, let name = old.observation.reported.name {
        members[BeaconField.name.name] = .string(name)
      }
      document.revise(to: try DocumentBody(members))
      // Where a tag has been is its history. An estimate stays one, until the new device is heard.
      guard !old.record.isMobile else { return }
      var place = document.observation
      if old.record.coordinate == nil, old.observation.estimate != nil {
        (place.longitude, place.latitude) = (old.observation.longitude, old.observation.latitude)
        place.accuracy = old.observation.accuracy
      }
      if old.record.venue == nil { place.venue = old.venue ?? place.venue }
      if old.record.fields[.floor] == nil, let floor = old.floor {
        (place.venue, place.floor) = (old.venue, floor)
      }
      document.observation = place
    }
  }
}
