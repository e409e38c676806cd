import BeaconContract
import Foundation
import Positioning
import Postgres

/// One row of `evidence`. Read and write it only while the beacon's document is locked.
struct StoredEvidence {
  var evidence = Evidence()
  var prunedThrough: Date?

  static func load(_ ids: [BeaconID], on connection: Connection) throws -> [BeaconID: Self] {
    let rows = try connection.query(
      "select beacon, state, pruned_through from evidence where beacon = any(\(ids.map(\.column)))")
    var found: [BeaconID: Self] = [:]
    for row in rows {
      let (id, state, prunedThrough) = try row.decode((Bytes, Bytes, Date?).self)
      found[try BeaconID(column: id)] = Self(
        evidence: try Evidence(bytes: state.bytes), prunedThrough: prunedThrough)
    }
    return found
  }

  static func save(_ changed: [(id: BeaconID, evidence: Evidence)], on connection: Connection)
    throws
  {
    guard !changed.isEmpty else { return }
    try connection.query(
      """
      insert into evidence (beacon, state)
      select * from unnest(\(changed.map(\.id.column)), \(changed.map { Bytes($0.evidence.bytes) }))
      on conflict (beacon) do update set state = excluded.state
      """)
  }
}

extension Document {
  mutating func adopt(_ estimate: Estimate?) throws {
    observed.estimate = try estimate.map {
      try Coordinate(longitude: $0.longitude, latitude: $0.latitude)
    }
    observed.accuracy = estimate?.accuracy
    observed.setFlags(moved: estimate?.isMoved ?? false, shared: estimate?.isShared ?? false)
  }

  /// Takes the name from the first sighting that has one, and the battery from the latest.
  mutating func noteNameAndBattery(of row: StoredSighting) {
    heardName = heardName ?? row.sighting.name
    guard let battery = row.sighting.battery else { return }
    if (row.time, -battery) > (batterySeen ?? .distantPast, -(observed.battery ?? 100)) {
      (observed.battery, batterySeen) = (battery, row.time)
    }
  }
}
