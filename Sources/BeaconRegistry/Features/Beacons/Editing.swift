package import BeaconContract
import RestMapping

extension Mutation {
  /// What `If-Match` asks of the current revision, which is nil for an absent beacon.
  package typealias Precondition = @Sendable (Revision?) -> Bool

  /// `PUT`: what the edit does not set is cleared.
  package static func replace(
    _ id: BeaconID, with edit: BeaconEdit, if precondition: @escaping Precondition
  ) -> Self {
    Mutation(id: DocumentID(id)) { document, ledger in
      try document.require(precondition)
      let edit = try edit.placed(by: ledger) {
        edit.point == nil ? try document.beacon()?.venue : nil
      }
      var blank = BeaconEdit(coordinate: edit.coordinate == .keep ? .clear : .keep)
      for field in BeaconField.owners { blank[field] = .clear }
      try document.apply([blank, edit], to: id, in: ledger)
    }
  }

  /// `PATCH`.
  package static func edit(
    _ id: BeaconID, with edit: BeaconEdit, if precondition: @escaping Precondition
  ) -> Self {
    Mutation(id: DocumentID(id)) { document, ledger in
      guard document.body != nil else { throw APIError.unknown(id) }
      try document.require(precondition)
      let edit = try edit.placed(by: ledger) { try document.beacon()?.venue }
      try document.apply([edit], to: id, in: ledger)
    }
  }

  package static func delete(_ id: BeaconID, if precondition: @escaping Precondition) -> Self {
    Mutation(id: DocumentID(id)) { document, _ in
      guard document.body != nil else { throw APIError.unknown(id) }
      try document.require(precondition)
      document.revise(to: nil)
    }
  }

  static func register(_ registration: Registration, keepingExisting: Bool, by author: Author)
    -> Self
  {
    var mutation = Mutation(id: DocumentID(registration.id)) { document, ledger in
      if keepingExisting, document.isAuthored { return }
      var registration = registration
      registration.edit = try registration.edit.placed(by: ledger) { try document.beacon()?.venue }
      if let stamp = registration.stamp,
        try document.apply(registration.edit, exportedWith: stamp, by: author, in: ledger)
      {
        if !document.observation.isBlank { return }
      } else if try !document.shows(registration) {
        try document.apply([registration.edit], to: registration.id, in: ledger)
      }
      guard let observed = registration.observed else { return }
      try observed.validate()
      if document.observation.sightings == 0 { document.observation.adopt(observed) }
    }
    mutation.stamp = registration.stamp
    return mutation
  }
}

extension BeaconEdit {
  /// With its venue checked, and its metres in degrees too. Metres fix the venue that they are of.
  fileprivate func placed(by ledger: Ledger, orIn current: () throws -> String?) throws -> Self {
    guard point != nil || venue.value != nil else { return self }
    // A record may have named a venue before there were any.
    if point == nil, try venue.value == current() { return self }
    var edit = self
    if venue == .keep, let current = try current() { edit.venue = .set(current) }
    if let place = try ledger.venues.coordinate(of: point, in: edit.venue.value) {
      edit.coordinate = .set(place)
    }
    return edit
  }
}

extension APIError {
  package static func unknown(_ id: BeaconID) -> Self {
    .notFound("There is no beacon \(id).")
  }
}

extension Document {
  fileprivate func require(_ precondition: Mutation.Precondition) throws {
    guard precondition(body == nil ? nil : revision) else {
      throw APIError.preconditionFailed(
        "The beacon is not as If-Match or If-None-Match expects: someone else has changed it.")
    }
  }

  /// Whether the row says all this already, though the record may leave it to a default.
  fileprivate func shows(_ registration: Registration) throws -> Bool {
    // An owner who registers a heard beacon claims it and fixes its name. A copy of its row does not.
    let isCopy = registration.observed != nil
    guard isCopy || isAuthored, let state = try beacon() else { return false }
    let (row, edit) = (state.row, registration.edit)
    return (edit.coordinate == .keep || edit.coordinate == state.record.coordinate.map { .set($0) })
      && (edit.point == nil || edit.point == state.record.point)
      && BeaconField.owners.allSatisfy { field in
        if edit[field] == .keep { return true }
        if field == .properties {
          return edit.properties.value?.allSatisfy { row.properties[$0.key] == $0.value } == true
        }
        let shown = isCopy || field == .status ? row[field] : state.record.fields[field]
        // A row leaves out what is false.
        return edit[field] == .set(shown ?? .boolean(false))
      }
  }

  /// Edits that change nothing make no revision.
  mutating func apply(_ edits: [BeaconEdit], to id: BeaconID, in ledger: Ledger) throws {
    let record = try beacon()?.record
    let hasMeters =
      try record?.point != nil && record?.venue.flatMap { try ledger.venues[$0] } != nil
    let edited = try (body ?? DocumentBody(identifying: id)).applying(edits, hasMeters: hasMeters)
    if edited != body || !isAuthored { revise(to: edited) }
  }
}

extension Observation {
  /// Takes what another registry observed.
  fileprivate mutating func adopt(_ observed: Observed) {
    (longitude, latitude) = (observed.estimate?.longitude, observed.estimate?.latitude)
    (accuracy, sightings) = (observed.accuracy, observed.sightings)
    (reported.battery, reported.voltage) = (observed.battery, observed.voltage)
    (firstSeen, lastSeen) = (observed.firstSeen, observed.lastSeen)
    (isMoved, isShared) = (observed.flags.contains(.moved), observed.flags.contains(.shared))
  }
}
