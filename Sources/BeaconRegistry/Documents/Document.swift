package import BeaconContract
import Foundation
import Postgres

/// One row of `documents`, or the place for one.
package struct Document: Hashable, Sendable {
  package let id: DocumentID
  /// Nil if the document has never existed.
  package internal(set) var revision: Revision?
  /// Nil if it is deleted, or has never existed.
  package internal(set) var body: DocumentBody?
  package internal(set) var seq = 0
  var spatialSeq = 0
  /// False while only sightings have touched it, when there is no edit to conflict with.
  var isAuthored = false
  var observed = Observed()
  var batterySeen: Date?
  var heardName: String?
  var hasPhoto = false

  init(absent id: DocumentID) {
    self.id = id
  }

  /// CouchDB's reason for a 404.
  package var absence: APIError { .notFound(revision == nil ? "missing" : "deleted") }

  /// Makes the next revision. Deleting, by a nil `body`, also forgets all that was observed.
  mutating func revise(to body: DocumentBody?, authored: Bool = true) {
    if body == nil { (observed, batterySeen, heardName, hasPhoto) = (Observed(), nil, nil, false) }
    revision = Revision(after: revision, body: body)
    self.body = body
    isAuthored = authored
  }
}

extension Document {
  static let columns: SQL = """
    id, rev, body, seq, spatial_seq, authored, has_photo, heard_name, longitude, latitude, accuracy, \
    sightings, first_seen, last_seen, battery, battery_seen, moved, shared
    """

  init(_ row: Row) throws {
    id = DocumentID(stored: try row.get(0))
    revision = try Revision(parsing: row.get(1))
    body = (try row.get(2) as String?).map { DocumentBody(stored: Array($0.utf8)) }
    seq = try row.get(3)
    spatialSeq = try row.get(4)
    isAuthored = try row.get(5)
    hasPhoto = try row.get(6)
    heardName = try row.get(7)
    observed = try Observed(
      estimate: Coordinate(optionalLongitude: row.get(8), latitude: row.get(9)),
      accuracy: row.get(10), sightings: row.get(11), firstSeen: row.get(12), lastSeen: row.get(13),
      battery: row.get(14))
    batterySeen = try row.get(15)
    try observed.setFlags(moved: row.get(16), shared: row.get(17))
  }

  /// Writes whole rows, and counts those that were not there before.
  static func save(_ documents: [Document], on connection: Connection) throws -> Int {
    let observed = documents.map(\.observed)
    let bodies = documents.map { $0.body.map { String(decoding: $0.bytes, as: UTF8.self) } }
    let rows = try connection.query(
      """
      with saved as (
        insert into documents as old (\(columns))
        select * from unnest(
          \(documents.map(\.id.text)), \(documents.map(\.revision?.text)), \(bodies),
          \(documents.map(\.seq)), \(documents.map(\.spatialSeq)), \(documents.map(\.isAuthored)),
          \(documents.map(\.hasPhoto)), \(documents.map(\.heardName)),
          \(observed.map(\.estimate?.longitude)), \(observed.map(\.estimate?.latitude)),
          \(observed.map(\.accuracy)), \(observed.map(\.sightings)), \(observed.map(\.firstSeen)),
          \(observed.map(\.lastSeen)), \(observed.map(\.battery)), \(documents.map(\.batterySeen)),
          \(observed.map { $0.flags.contains(.moved) }), \(observed.map { $0.flags.contains(.shared) }))
        on conflict (id) do update set
          rev = excluded.rev, seq = excluded.seq, spatial_seq = excluded.spatial_seq,
          body = case when old.rev = excluded.rev then old.body else excluded.body end,
          authored = excluded.authored, has_photo = excluded.has_photo,
          heard_name = excluded.heard_name, longitude = excluded.longitude,
          latitude = excluded.latitude, accuracy = excluded.accuracy, sightings = excluded.sightings,
          first_seen = excluded.first_seen, last_seen = excluded.last_seen, battery = excluded.battery,
          battery_seen = excluded.battery_seen, moved = excluded.moved, shared = excluded.shared
        returning xmax = 0 as is_new)
      select count(*) from saved where is_new
      """)
    return try rows[0].get(0)
  }
}

extension Observed {
  mutating func setFlags(moved: Bool, shared: Bool) {
    flags = (moved ? [.moved] : []) + (shared ? [.shared] : [])
  }
}
