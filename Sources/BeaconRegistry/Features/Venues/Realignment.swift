import BeaconContract
import Positioning

/// A floor's plan, or a venue's origin, being put somewhere else.
struct Realignment {
  /// As it is afterwards.
  let venue: Venue
  /// The floor that moves. Nil when the origin does, and with it all that was given in metres.
  let floor: String?
  let move: (Coordinate) throws -> Coordinate
  private let oldOrigin: Venue.Origin?

  init(of venue: Venue, floor: String, from old: [Coordinate], to new: [Coordinate]) throws {
    let (old, new) = try (PlanFrame(corners: old), PlanFrame(corners: new))
    (self.venue, self.floor, oldOrigin) = (venue, floor, venue.origin)
    move = { point in
      // What lies far off the plan was not placed by it, whatever floor it names.
      guard let share = try? old.share(of: point), max(abs(share.x - 0.5), abs(share.y - 0.5)) <= 2
      else { return point }
      return (try? new.coordinate(of: share)) ?? point
    }
  }

  init(of venue: Venue, metersFrom old: Venue.Origin, to new: Venue.Origin) {
    (self.venue, floor, oldOrigin) = (venue, nil, old)
    move = { try new.coordinate(of: old.point(of: $0)) }
  }

  func moved(_ position: FloorFrame.Position) throws -> FloorFrame.Position {
    let moved = try move(Coordinate(longitude: position.longitude, latitude: position.latitude))
    return (moved.longitude, moved.latitude)
  }

  /// Where something of the venue is afterwards, and its metres if it was given in those. Nil if it
  /// stays where it is.
  func carried(_ place: Coordinate, givenAs point: PlanPoint?, on floor: String?) throws -> (
    coordinate: Coordinate, point: PlanPoint?
  )? {
    // Someone may have changed the degrees since, through CouchDB's API.
    let isInMeters =
      point.flatMap { point in oldOrigin.map { ($0.point(of: place) - point).length < 0.05 } }
      == true
    guard self.floor == nil ? isInMeters : self.floor == floor else { return nil }
    if self.floor == nil, let point { return (try venue.coordinate(of: point), point) }
    let moved = try move(place)
    guard isInMeters else { return (moved, nil) }
    let meters = try venue.point(of: moved)
    return (
      moved, PlanPoint(x: (meters.x * 1e3).rounded() / 1e3, y: (meters.y * 1e3).rounded() / 1e3)
    )
  }
}

extension Ledger {
  /// Moves the beacons and the sightings, and places anew each beacon that those sightings heard.
  func carryAlong(_ realignment: Realignment) throws {
    let (venue, floor) = (realignment.venue.id, realignment.floor)
    let beacons = try lockBeacons(in: venue, on: floor)
    let heard = try StoredSighting.beacons(heardIn: venue, on: floor, on: connection)
    try lock(heard.map(DocumentID.init))

    for beacon in beacons {
      guard let place = beacon.record.coordinate,
        let new = try realignment.carried(place, givenAs: beacon.record.point, on: beacon.floor)
      else { continue }
      var edit = BeaconEdit(coordinate: .set(new.coordinate))
      edit.point = new.point
      var document = self[DocumentID(beacon.id)]
      try document.apply([edit], to: beacon.id, in: self)
      try recordCarried(document)
    }

    try carryTags(among: beacons, by: realignment)
    let stored = try StoredEvidence.load(heard, on: connection)
    for id in heard {
      try StoredSighting.move(of: id, in: venue, on: floor, by: realignment.move, on: connection)
      guard stored[id]?.prunedThrough == nil, try !isTag(id) else { continue }
      let evidence = try StoredEvidence.rebuild(of: id, from: Evidence(), on: connection)
      if let estimate = evidence.estimate { observe(id) { $0.adopt(estimate) } }
    }

    // Evidence that outlives its sightings no longer names their floors, and goes with its beacon's.
    let floors = try carrySurvey(realignment)
    let riders = beacons.filter {
      $0.observation.venue == venue && $0.observation.floor.map(floors.contains) == true
    }
    for (id, old) in try StoredEvidence.load(riders.map(\.id), on: connection)
    where old.prunedThrough != nil {
      let evidence = try old.evidence.carried(by: realignment.moved)
      try StoredEvidence.save([(id, evidence)], on: connection)
      if let estimate = evidence.estimate { observe(id) { $0.adopt(estimate) } }
    }
  }
}
