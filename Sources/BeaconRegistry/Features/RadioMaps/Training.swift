package import BeaconContract
import Foundation
import Positioning

extension Registry {
  /// Forgets what surveys taught of a beacon and of its floor. Later sightings teach it anew.
  package func resetRadioMap(of id: BeaconID, by key: Key) async throws {
    try await writer.write { ledger in
      try ledger.lock([DocumentID(id)])
      guard try ledger.beacon(id) != nil else { throw APIError.unknown(id) }
      try ledger.check(ledger[DocumentID(id)], mayBeChangedBy: key)
      try ledger.unlearn([id])
      try ledger.save()
    }
  }

  package func deleteSurvey(of venue: String) async throws {
    try await writer.write { ledger in
      _ = try ledger.venues.existing(venue)
      try SurveyTables.delete(venue, on: ledger.connection)
      try ledger.noteChange(of: .surveys)
    }
  }
}

/// What sightings with a venue or a floor teach. The beacons' documents must be locked.
extension Ledger {
  /// Takes such sightings that were not stored before.
  func learn(from indoors: [StoredSighting]) throws {
    guard !indoors.isEmpty else { return }
    try HeardFloors.add(indoors, on: connection)
    try adoptFloors(of: Set(indoors.map(\.sighting.beacon)))

    let byVenue = Dictionary(grouping: indoors.filter(\.isSurveying), by: \.sighting.venue)
    let names = byVenue.keys.compactMap { $0 }.sorted()
    for name in names { try train(venues.existing(name), on: byVenue[name] ?? []) }
    if !names.isEmpty { try noteChange(of: .surveys) }
  }

  /// Forgets all that was taught of the beacons.
  func unlearn(_ ids: [BeaconID]) throws {
    try adoptFloors(of: HeardFloors.forget(ids, by: nil, on: connection))
    let names = try SurveyTables.venues(withMapsOf: ids, on: connection)
    for name in names {
      let tables = try SurveyTables(changing: name, on: connection)
      try tables.forget(ids, by: nil)
      try tables.dropWhatNoMapNeeds()
    }
    if !names.isEmpty { try noteChange(of: .surveys) }
  }

  func unlearn(floor path: FloorPath) throws {
    guard try SurveyTables.frames(of: path.venue, on: connection)[path.floor] != nil else { return }
    let tables = try SurveyTables(changing: path.venue, on: connection)
    try tables.delete(floor: path.floor)
    try tables.dropWhatNoMapNeeds()
    try noteChange(of: .surveys)
  }

  /// For a venue that is being deleted, which takes its survey with it.
  func unlearn(venue: String) throws {
    try HeardFloors.forget(venue: venue, on: connection)
    try noteChange(of: .surveys)
  }

  /// A floor's survey moves as one: with its plan, or with the origin if it was mostly in metres.
  /// Returns the floors that moved.
  func carrySurvey(_ realignment: Realignment) throws -> Set<String> {
    let venue = realignment.venue.id
    let moving = try SurveyTables.frames(of: venue, on: connection).filter { floor, old in
      realignment.floor.map { $0 == floor } ?? old.isInMeters
    }
    for (floor, old) in moving {
      let path = FloorPath(venue: venue, floor: floor)
      let frame = try old.frame.carried(
        with: SurveyTables.cells(on: path, on: connection), by: realignment.moved)
      if let frame { try SurveyTables.save(frame, of: path, on: connection) }
    }
    if !moving.isEmpty { try noteChange(of: .surveys) }
    return Set(moving.keys)
  }

  func adoptFloors(of ids: Set<BeaconID>) throws {
    guard !ids.isEmpty else { return }
    let tallies = try HeardFloors.tallies(of: Array(ids), on: connection)
    for id in ids.sorted() where self[DocumentID(id)].body != nil {
      let storey = tallies[id]?.storey
      observe(id) { ($0.venue, $0.floor) = (storey?.venue, storey?.floor) }
    }
  }

  private func train(_ venue: Venue, on rows: [StoredSighting]) throws {
    let tables = try SurveyTables(changing: venue.id, on: connection)
    let frames = try SurveyTables.frames(of: venue.id, on: connection)
    var readings: [(key: SurveyTables.MapKey, reading: SurveyReading)] = []
    for case (let name?, let rows) in Dictionary(grouping: rows, by: \.sighting.floor) {
      let start =
        venue.floor(name)?.corners?.first ?? venue.origin?.coordinate
        ?? rows.map(\.sighting.coordinate).sorted { $0.latitude < $1.latitude }[rows.count / 2]
      let frame = frames[name]?.frame ?? FloorFrame(near: (start.longitude, start.latitude))
      try SurveyTables.save(
        frame, of: FloorPath(venue: venue.id, floor: name),
        addingLead: 2 * rows.count(where: \.isInMeters) - rows.count, on: connection)
      let floor = FloorPoint.floor(named: name)
      readings += rows.compactMap { $0.surveyReading(on: floor, in: frame) }
    }
    guard !readings.isEmpty else { return try tables.dropWhatNoMapNeeds() }
    try tables.add(
      Dictionary(grouping: readings, by: \.key).mapValues { RadioMap($0.map(\.reading)) },
      since: rows.map(\.time).min() ?? .distantPast)
    try tables.addToCellsAndTrials(readings)
  }
}

extension StoredSighting {
  var isSurveying: Bool {
    sighting.floor != nil && sighting.rssi != nil && sighting.gateway == nil
      && sighting.accuracy ?? 0 <= SurveyReading.worstAccuracy
  }

  func surveyReading(on floor: UInt32, in frame: FloorFrame) -> (
    key: SurveyTables.MapKey, reading: SurveyReading
  )? {
    let place = sighting.coordinate
    let transmitter = Transmitter(identity: sighting.beacon.bytes, mac: sighting.mac?.bits)
    let key = SurveyTables.MapKey(
      beacon: sighting.beacon, keyID: keyID, address: transmitter.address)
    return SurveyReading(
      transmitter, at: frame.point(at: (place.longitude, place.latitude), onFloor: floor),
      rssi: sighting.rssi, milliseconds: statedTime.milliseconds
    ).map { (key, $0) }
  }
}

extension SurveyTables {
  /// Merges maps into the stored ones. Those of surplus addresses go into their identity's.
  fileprivate func add(_ new: [MapKey: RadioMap], since: Date) throws {
    let old = try maps(Array(new.keys))
    let newcomers = new.keys.filter { $0.address != 0 && old[$0] == nil }
    var surplus: Set<MapKey> = []
    if !newcomers.isEmpty {
      let all = try keys(of: Array(Set(newcomers.map(\.beacon)))) + newcomers
      for keys in Dictionary(grouping: all, by: \.withoutAddress).values {
        let addresses = Survey.surplus(among: keys.map(\.address))
        surplus.formUnion(keys.filter { addresses.contains($0.address) })
      }
    }
    let untouched = surplus.union(surplus.map(\.withoutAddress)).filter { new[$0] == nil }
    let displaced = untouched.isEmpty ? [:] : try maps(Array(untouched))
    let parts = Dictionary(grouping: [new, old, displaced].joined()) {
      surplus.contains($0.key) ? $0.key.withoutAddress : $0.key
    }
    try save(parts.mapValues { RadioMap(merging: $0.map(\.value)) }, since: since)
    try delete(Array(surplus))
  }
}

extension SurveyTables.MapKey {
  var withoutAddress: Self { Self(beacon: beacon, keyID: keyID, address: 0) }
}
