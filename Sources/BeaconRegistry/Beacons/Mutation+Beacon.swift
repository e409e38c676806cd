package import BeaconContract
import RestMapping

extension Mutation {
  /// What `If-Match` asks of the current revision, which is nil for an absent beacon.
  package typealias Precondition = @Sendable (Revision?) -> Bool

  /// `PUT`: what the edit does not set is cleared.
  package static func replace(
    _ id: BeaconID, with edit: BeaconEdit, if precondition: @escaping Precondition
  ) -> Self {
    Mutation(id: DocumentID(id)) { document in
      try document.require(precondition)
      let blank = BeaconEdit(
        name: .clear, coordinate: edit.coordinate == .keep ? .clear : .keep, floor: .clear,
        status: .clear, properties: .clear)
      try document.apply([blank, edit], to: id)
    }
  }

  /// `PATCH`.
  package static func edit(
    _ id: BeaconID, with edit: BeaconEdit, if precondition: @escaping Precondition
  ) -> Self {
    Mutation(id: DocumentID(id)) { document in
      guard document.body != nil else { throw APIError.unknown(id) }
      try document.require(precondition)
      try document.apply([edit], to: id)
    }
  }

  package static func delete(_ id: BeaconID, if precondition: @escaping Precondition) -> Self {
    Mutation(id: DocumentID(id)) { document in
      guard document.body != nil else { throw APIError.unknown(id) }
      try document.require(precondition)
      document.revise(to: nil)
    }
  }

  package static func register(_ registration: Registration, keepingExisting: Bool) -> Self {
    Mutation(id: DocumentID(registration.id)) { document in
      if keepingExisting, document.isAuthored { return }
      if try !document.shows(registration) {
        try document.apply([registration.edit], to: registration.id)
      }
      guard let observed = registration.observed else { return }
      try observed.validate()
      guard document.observed.sightings == 0 else { return }
      document.observed = observed
      document.observed.setFlags(
        moved: observed.flags.contains(.moved), shared: observed.flags.contains(.shared))
    }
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
    guard isCopy || isAuthored, let row = try beacon() else { return false }
    let edit = registration.edit
    let name = isCopy ? row.name : try body?.parsed()["name"]?.string
    let surveyed = row.source == .surveyed ? row.coordinate : nil
    let hasProperties = edit.properties.value?.allSatisfy { row.properties[$0.key] == $0.value }
    return (edit.name == .keep || edit.name == name.map { .set($0) })
      && (edit.floor == .keep || edit.floor == row.floor.map { .set($0) })
      && (edit.coordinate == .keep || edit.coordinate == surveyed.map { .set($0) })
      && (edit.status == .keep || edit.status == .set(row.status))
      && (edit.properties == .keep || hasProperties == true)
  }

  /// Keeps every field that the edits do not name. Edits that change nothing make no revision.
  fileprivate mutating func apply(_ edits: [BeaconEdit], to id: BeaconID) throws {
    let before = try (body ?? DocumentBody(identifying: id)).parsed().value.object ?? [:]
    var fields = before
    for edit in edits { try fields.apply(edit) }
    let isSame = fields.count == before.count && fields.allSatisfy { before[$0.key] == $0.value }
    if !isSame || body == nil || !isAuthored { revise(to: try DocumentBody(fields)) }
  }
}

extension JSONObject {
  fileprivate mutating func apply(_ edit: BeaconEdit) throws {
    try edit.name.value?.checkAsLabel("name")
    try edit.floor.value?.checkAsLabel("floor")
    if edit.name != .keep { self["name"] = edit.name.value.map(JSONValue.string) }
    if edit.floor != .keep { self["floor"] = edit.floor.value.map(JSONValue.string) }
    if edit.status != .keep { self["status"] = edit.status.value.map { .string($0.rawValue) } }
    if edit.coordinate != .keep { try move(to: edit.coordinate.value) }
    switch edit.properties {
    case .keep: break
    case .clear: self["properties"] = nil
    case .set(let changes):
      var merged = self["properties"]?.object ?? [:]
      for (key, value) in changes { merged[key] = value }
      var kept: JSONObject = [:]
      for (key, value) in merged where value != .null { kept[key] = value }
      self["properties"] = kept.isEmpty ? nil : .object(kept)
    }
  }

  /// Rewrites or removes every form in which the record gives its position, so that none goes stale.
  private mutating func move(to point: Coordinate?) throws {
    var forms: [[String]] = []
    var rest = self
    while let position = Position(in: try DocumentBody(rest).parsed()) {
      forms.append(position.fields)
      for field in position.fields { rest[field] = nil }
    }
    guard let point else {
      self = rest
      return
    }
    let pair = [point.longitude, point.latitude].map { JSONValue.number(JSONNumber($0)) }
    for fields in forms.isEmpty ? [["loc"]] : forms {
      if fields.count == 2 {
        (self[fields[0]], self[fields[1]]) = (pair[0], pair[1])
      } else if !forms.isEmpty, self[fields[0]]?.object != nil {
        self[fields[0]] = ["type": "Point", "coordinates": .array(pair)]
      } else {
        self[fields[0]] = .array(pair)
      }
    }
  }
}
