import BeaconContract
import Positioning

/// What erased sightings had taught to surveys.
struct Lessons {
  var sightings: [StoredSighting] = []
  /// For each key, the beacons of which none of its sightings is left.
  var senders: [Int32: [BeaconID]] = [:]
}

extension Ledger {
  /// The beacons' documents must be locked.
  func unlearn(_ lessons: Lessons) throws {
    let byVenue = Dictionary(
      grouping: lessons.sightings.filter(\.isSurveying), by: \.sighting.venue)
    let ids = Set(lessons.senders.values.joined()).union(lessons.sightings.map(\.sighting.beacon))
    guard !ids.isEmpty else { return }
    let mapped = try SurveyTables.venues(withMapsOf: Array(ids), on: connection)
    for name in mapped {
      let tables = try SurveyTables(changing: name, on: connection)
      let frames = try SurveyTables.frames(of: name, on: connection)
      let readings = byVenue[name, default: []].compactMap { row -> SurveyTables.TimedReading? in
        guard let floor = row.sighting.floor, let frame = frames[floor]?.frame,
          let (key, reading) = row.surveyReading(on: FloorPoint.floor(named: floor), in: frame)
        else { return nil }
        return (key, reading, row.time)
      }
      if !readings.isEmpty { try tables.subtract(readings) }
      for (keyID, beacons) in lessons.senders { try tables.forget(beacons, by: keyID) }
      try tables.dropWhatNoMapNeeds()
    }
    if !mapped.isEmpty { try noteChange(of: .surveys) }
  }
}
