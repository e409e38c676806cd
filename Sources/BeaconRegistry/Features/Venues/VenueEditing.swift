package import BeaconContract
import Foundation
import Postgres
import SpatialIndex

extension Registry {
  package func saveVenue(_ id: String, _ edit: VenueEdit, by author: Author) async throws -> (
    Venue, isNew: Bool
  ) {
    try edit.name?.checkAsLabel("name")
    return try await changingVenues(by: author) { ledger, venues in
      var venue = venues[id] ?? Venue(id: id, name: id)
      let oldOrigin = venue.origin
      if let name = edit.name, !name.isEmpty { venue.name = name }
      if edit.origin != .keep { venue.origin = edit.origin.value }
      try Venues.save(venue, on: ledger.connection)
      if let old = oldOrigin, let new = venue.origin, old != new {
        try ledger.carryAlong(Realignment(of: venue, metersFrom: old, to: new))
      }
      return (venue, venues[id] == nil)
    }
  }

  /// Its beacons and sightings stay where they are, and no longer name it.
  package func deleteVenue(_ id: String, by author: Author) async throws {
    try await changingVenues(by: author) { ledger, venues in
      _ = try venues.existing(id)
      try Venues.delete(id, on: ledger.connection)
      try StoredSighting.forget(venue: id, on: ledger.connection)
      try ledger.unlearn(venue: id)
      try ledger.releaseTags(of: id)
      try ledger.releaseKeys(of: id)
      var edit = BeaconEdit()
      edit.venue = .clear
      for beacon in try ledger.lockBeacons(in: id) {
        var document = ledger[DocumentID(beacon.id)]
        if document.observation.venue == id { document.observation.venue = nil }
        if beacon.record.venue == id { try document.apply([edit], to: beacon.id, in: ledger) }
        try ledger.recordCarried(document)
      }
    }
  }

  package func saveFloor(_ path: FloorPath, _ edit: FloorEdit, by author: Author) async throws -> (
    Venue.Floor, isNew: Bool
  ) {
    try await changingVenues(by: author) { ledger, venues in
      let venue = try venues.existing(path.venue)
      let old = venue.floor(path.floor)
      guard let ordinal = edit.ordinal ?? old?.ordinal ?? Int(path.floor) else {
        throw InvalidValue("a new floor needs an ordinal; the ground floor's is 0")
      }
      guard (-1_000...1_000).contains(ordinal) else {
        throw InvalidValue("ordinal \(ordinal) is outside -1000 to 1000")
      }
      var floor = old ?? Venue.Floor(name: path.floor, ordinal: ordinal)
      floor.ordinal = ordinal
      try floor.place(by: edit, in: venue)
      try Venues.save(floor, of: venue.id, on: ledger.connection)
      if let from = old?.corners, let to = floor.corners, from != to {
        let realignment = try Realignment(of: venue, floor: path.floor, from: from, to: to)
        let (old, new) = try (PlanFrame(corners: from), PlanFrame(corners: to))
        // A zone moves whole, however far it reaches off the plan.
        let zones = venues.zones(on: path).content.zones.map { zone in
          (try? zone.moved { try new.coordinate(of: old.share(of: $0)) }) ?? zone
        }
        if !zones.isEmpty { try Venues.save(FloorZones(zones), on: path, on: ledger.connection) }
        try ledger.carryAlong(realignment)
      }
      return (floor, old == nil)
    }
  }

  package func deleteFloor(_ path: FloorPath) async throws {
    try await changingVenues { ledger, venues in
      _ = try venues.existing(path)
      try Venues.delete(path, on: ledger.connection)
      try ledger.unlearn(floor: path)
      try ledger.lockBeacons(in: path.venue, on: path.floor)
    }
  }

  package func plan(on path: FloorPath) async throws -> (type: String, tag: String, bytes: [UInt8])?
  {
    try await pool.withConnection { try Venues.plan(on: path, on: $0) }
  }

  /// Nil deletes the plan.
  package func setPlan(_ plan: (about: Venue.Plan, bytes: [UInt8])?, on path: FloorPath)
    async throws
    -> Venue.Floor
  {
    // No beacon depends on the picture, so their writers go on while it is stored.
    try await writer.write { ledger in
      try ledger.lock([])
      var floor = try ledger.venues.existing(path)
      guard floor.plan != nil || plan != nil else { throw APIError.noPlan(path) }
      floor.plan = plan?.about
      try Venues.save(plan, on: path, on: ledger.connection)
      try ledger.noteChange(of: .venues)
      return floor
    }
  }

  /// - Parameter tags: If given, the zones that are there must have one of these.
  package func setZones(_ zones: FloorZones, on path: FloorPath, ifTagIsIn tags: [String]?)
    async throws -> Venue.Floor
  {
    try await changingVenues { ledger, venues in
      var floor = try venues.existing(path)
      guard tags?.contains(venues.zones(on: path).tag) != false else {
        throw APIError.preconditionFailed("Someone else has changed the zones of this floor.")
      }
      try Venues.save(zones, on: path, on: ledger.connection)
      try ledger.lockBeacons(in: path.venue, on: path.floor)
      floor.zoneCount = zones.zones.count
      return floor
    }
  }

  /// Runs `body` alone among writers, with the venues as they were. Each beacon that it locks is
  /// then given the zone that holds it now.
  private func changingVenues<Value: Sendable>(
    by author: Author? = nil, _ body: @escaping @Sendable (Ledger, Venues) throws -> Value
  ) async throws -> Value {
    try await writer.write(timeout: .seconds(120)) { ledger in
      try ledger.lockOutOtherWriters()
      ledger.journal.carrier = author
      let value = try body(ledger, ledger.venues)
      try ledger.saveEdits()
      try ledger.noteChange(of: .venues)
      try ledger.reconsiderLockedBeacons()
      try ledger.save()
      return value
    }
  }
}

extension Ledger {
  /// Once this transaction has locked anything, they stay as they are until it ends.
  var venues: Venues {
    get throws { try catalogs(withCurrent: .venues).venues }
  }

  /// Those whose rows name the venue, and the floor if one is given.
  @discardableResult
  func lockBeacons(in venue: String, on floor: String? = nil) throws -> [BeaconState] {
    let index = try currentIndex()
    let ids = [nil, Beacon.Status.retired].flatMap { status in
      var filter = BeaconFilter(floor: floor, status: status)
      filter.venue = venue
      return Selection(filter, in: index, scan: .unlimited()).first(.max).map(\.id)
    }.sorted()
    try lock(ids.map(DocumentID.init))
    return try ids.compactMap(beacon)
  }
}

extension Venues {
  package func existing(_ id: String) throws -> Venue {
    guard let venue = self[id] else { throw APIError.notFound("There is no venue \(id.quoted).") }
    return venue
  }

  package func existing(_ path: FloorPath) throws -> Venue.Floor {
    guard let floor = try existing(path.venue).floor(path.floor) else {
      throw APIError.notFound("Venue \(path.venue.quoted) has no floor \(path.floor.quoted).")
    }
    return floor
  }

  /// Checks the venue that a record or a sighting names, and gives the place of its metres.
  func coordinate(of point: PlanPoint?, in id: String?) throws(InvalidValue) -> Coordinate? {
    guard let id else {
      if point != nil { throw InvalidValue("x and y are a venue's metres, and no venue is given") }
      return nil
    }
    guard let venue = self[id] else {
      throw InvalidValue("there is no venue \(id.quoted); make it first")
    }
    return try point.map(venue.coordinate)
  }
}

extension APIError {
  package static func noPlan(_ path: FloorPath) -> Self {
    .notFound("Floor \(path.floor.quoted) of \(path.venue.quoted) has no plan.")
  }
}

extension Venue.Floor {
  fileprivate mutating func place(by edit: FloorEdit, in venue: Venue) throws {
    let ways = [edit.corners != nil, edit.anchors != nil, edit.metersPerPixel != nil].count { $0 }
    guard ways <= 1 else {
      throw InvalidValue("give only one of corners, anchors and meters_per_pixel")
    }
    if let given = edit.corners {
      isProvisional = isProvisional && given == corners
      corners = given
    } else if ways == 1 {
      guard let plan else {
        throw InvalidValue("anchors and meters_per_pixel count pixels, so upload the plan first")
      }
      if let anchors = edit.anchors {
        (corners, isProvisional) = (try plan.corners(anchors: anchors), false)
      } else if let scale = edit.metersPerPixel {
        let bottomLeft = try bottomLeft(in: venue)
        isProvisional = isProvisional || corners == nil
        corners = try plan.corners(
          pixel: PlanPoint(x: 0, y: plan.height), at: bottomLeft, metersPerPixel: scale)
      }
    }
    _ = try corners.map(PlanFrame.init)
  }

  /// Where a plan that is only being scaled stands, and which way up.
  private func bottomLeft(in venue: Venue) throws -> Venue.Origin {
    if corners == nil, let origin = venue.origin { return origin }
    guard let corners = corners ?? venue.floors.lazy.compactMap(\.corners).first else {
      // At sea, where nobody takes it for the real place, but clear of the 0,0 of a lost phone.
      return try Venue.Origin(Coordinate(longitude: 0.1, latitude: 0.1))
    }
    let up = try Venue.Origin(corners[3]).point(of: corners[0])
    return try Venue.Origin(corners[3], rotation: atan2(up.x, up.y) * 180 / .pi)
  }
}
