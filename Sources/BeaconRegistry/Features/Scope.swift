package import BeaconContract
import Postgres

/// What a key with `edits` may change: what its venues hold, both before and afterwards.
///
/// A venue holds a beacon whose owner's record names it. The venue in a row is not enough, since
/// anyone who may send sightings can change that. Call these with the thing locked.
extension Ledger {
  func check(_ document: Document, mayBeChangedBy key: Key) throws {
    guard key.isConfined else { return }
    guard let id = document.id.beacon else {
      throw key.refusal("A plain document is in no venue")
    }
    guard let beacon = try document.beacon() else { return }
    if beacon.isAuthored {
      guard !key.mayEdit(beacon.record.venue) else { return }
      let venue = beacon.record.venue.map { "the venue \($0.quoted)" } ?? "no venue"
      throw key.refusal("The record of beacon \(id) names \(venue)")
    }
    guard try key.mayClaim(id, on: connection) else {
      throw key.refusal("Beacon \(id) was heard elsewhere, so an admin must register it")
    }
  }

  func check(_ document: Document, after before: Document, mayBeSavedBy key: Key) throws {
    guard key.isConfined, document != before else { return }
    guard let beacon = try document.beacon() else {
      if before.body == nil { throw key.refusal("There is no such beacon to delete") }
      return
    }
    // Undoing a registration leaves what has been heard since, with no record.
    guard !beacon.isAuthored || key.mayEdit(beacon.record.venue) else {
      throw key.refusal("The record of beacon \(beacon.id) must name a venue of the key's")
    }
  }

  /// A floor or an origin carries along all whose rows name it, whatever their records say.
  func check(_ document: Document, mayBeCarriedBy key: Key) throws {
    guard key.isConfined, let beacon = try document.beacon(), !key.mayEdit(beacon.record.venue)
    else { return }
    throw key.refusal("This would move beacon \(beacon.id), whose record does not name the venue")
  }

  /// Locks its row, making one if need be. A gateway that nobody has registered is nobody's.
  func check(gateway id: String, mayBeChangedBy key: Key, claiming: Bool) throws {
    guard key.isConfined else { return }
    let (venue, isAuthored) = try Key.holder(ofGateway: id, on: connection)
    guard key.mayEdit(venue) || (claiming && !isAuthored) else {
      let place = venue.map { "the venue \($0.quoted)" } ?? "no venue"
      throw key.refusal("Gateway \(id.quoted) is in \(place)")
    }
  }
}

extension Key {
  /// Whether it may change only what is in `edits`.
  package var isConfined: Bool { role != .admin }

  package func mayEdit(_ venue: String?) -> Bool {
    !isConfined || venue.map(edits.contains) == true
  }

  package func refusal(_ cause: String) -> APIError {
    .forbidden("\(cause). This key edits only in \(edits.map(\.quoted).joined(separator: ", ")).")
  }
}

extension Submission {
  /// Without the sightings that a `known_only` key may not send. Their beacons must be locked.
  func withoutStrangers(in ledger: Ledger) -> Submission {
    guard isKnownOnly else { return self }
    var known = self
    known.sightings = []
    for (index, row) in sightings {
      let document = ledger[DocumentID(row.sighting.beacon)]
      if document.isAuthored, document.body != nil {
        known.sightings.append((index, row))
      } else {
        known.rejected.append(Receipt.Rejection(index: index, reason: Self.unregistered))
      }
    }
    return known
  }

  private static let unregistered =
    "this beacon is not registered, and the key reports only those that are"
}
