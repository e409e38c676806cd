import BeaconContract
import Foundation
import Postgres

extension Document {
  static let columns: Columns<Document> = [
    Column("id", \.id),
    Column("rev", \.revision),
    Column("body", \.body),
    Column("seq", \.seq),
    Column("spatial_seq", \.spatialSeq),
    Column("authored", \.isAuthored),
    Column("has_photo", \.hasPhoto),
    Column("longitude", \.observation.longitude),
    Column("latitude", \.observation.latitude),
    Column("accuracy", \.observation.accuracy),
    Column("moved", \.observation.isMoved),
    Column("shared", \.observation.isShared),
    Column("sightings", \.observation.sightings),
    Column("first_seen", \.observation.firstSeen),
    Column("last_seen", \.observation.lastSeen),
    Column("heard_name", \.observation.reported.name),
    Column("battery", \.observation.reported.battery),
    Column("battery_seen", \.observation.reported.batterySeen),
    Column("voltage", \.observation.reported.voltage),
    Column("voltage_seen", \.observation.reported.voltageSeen),
    Column("low_voltage", \.observation.hasLowVoltage),
    Column("weak_battery", \.observation.hasWeakBattery),
    Column("silent", \.observation.isSilent),
    Column("confirmed", \.observation.isConfirmed),
    Column("heard_venue", \.observation.venue),
    Column("heard_floor", \.observation.floor),
    Column("zone", \.observation.zone),
    Column("home_longitude", \.observation.roaming.homeLongitude),
    Column("home_latitude", \.observation.roaming.homeLatitude),
    Column("home_seen", \.observation.roaming.homeSeen),
    Column("strays", \.observation.roaming.strays),
    Column("moves", \.observation.roaming.moves),
    Column("moved_at", \.observation.roaming.movedAt),
    Column("reach_west", \.reach.west),
    Column("reach_south", \.reach.south),
    Column("reach_east", \.reach.east),
    Column("reach_north", \.reach.north),
    Column("reach_venues", \.reach.venues),
    Column("reach_from", \.reach.from),
  ]

  private static let blank = Document(absent: DocumentID(stored: ""))
  private static let withoutBody = columns.list {
    $0 == "body" ? "case when body is not null then '' end" : $0
  }
  private static let mutable = columns.filter { $0 != "id" }
  private static let allAssignments = assignments(to: mutable)
  private static let keptRevisions = 10
  /// Up to this many, sending every column costs less than planning a statement for fewer.
  static let fewRows = 100

  static var names: SQL { columns.names }

  init(_ row: Row) throws {
    self = try Self.columns.read(row, into: Self.blank)
  }

  static func address(ofLocked row: Row) throws -> RowAddress { try row.get(columns.count) }

  /// Those whose last change is after a sequence number. One statement sees one state of the
  /// database, so they never hold half of a transaction.
  static func forEach(
    changedAfter seq: Int, on connection: Connection, _ body: (Document) throws -> Void
  ) throws {
    let changed = ChangesTable.documents("where seq > \(seq)")
    try connection.forEachRow("select \(names) from \(changed)") {
      try body(Document($0))
    }
  }

  private static let shown = columns.filter {
    !$0.hasPrefix("reach_") && !$0.hasPrefix("home_") && !unshown.contains($0)
  }
  private static let unshown = [
    "battery_seen", "voltage_seen", "weak_battery", "silent", "strays", "moved_at",
  ]

  /// Lends as much of each as the index needs, as of one moment, for `forEach(in:)` to share out.
  static func streamAll(on connection: Connection, _ body: @escaping (CopyStream) throws -> Void)
    throws
  {
    try connection.copy("documents", columns: shown.names, body)
  }

  static func forEach(in stream: CopyStream, _ body: (Document) throws -> Void) throws {
    try shown.forEachRecord(in: stream, blank: { blank }, body)
  }

  /// Each row ends with its address.
  static func lock(
    _ ids: [DocumentID], readingBodies: Bool, skippingLocked: Bool = false,
    on connection: Connection
  ) throws -> Answer {
    try connection.lookUp(ids, of: "text", preparedAs: "lock_\(readingBodies)_\(skippingLocked)") {
      """
      select \(readingBodies ? names : withoutBody), ctid from documents where id = any(\($0))
      order by id for update \(unsafe: skippingLocked ? "skip locked" : "")
      """
    }
  }

  /// Those of the beacons that have a row.
  static func existing(_ ids: [BeaconID], on connection: Connection) throws -> [BeaconID] {
    guard !ids.isEmpty else { return [] }
    return try connection.lookUp(ids.map(\.description), of: "text", preparedAs: "existing") {
      "select id from documents where id = any(\($0))"
    }.rows().compactMap { try BeaconID($0.get(0)) }
  }

  /// Beacons whose voltage was judged by another limit.
  static func beacons(misjudgedByLowVoltage limit: Double, on connection: Connection) throws
    -> [BeaconID]
  {
    try connection.query(
      """
      select id from documents
      where low_voltage and voltage > \(limit) or not low_voltage and voltage <= \(limit)
      """
    )
    .compactMap { try BeaconID($0.get(0)) }
  }

  static func lockTable(on connection: Connection) throws {
    try connection.query("lock table documents in exclusive mode")
  }

  /// False if a rival has made one of them meanwhile.
  static func insert(_ documents: [Document], on connection: Connection) throws -> Bool {
    guard !documents.isEmpty else { return true }
    return try connection.query(
      "insert into documents (\(names)) select \(columns.values(documents)) on conflict do nothing",
      preparedAs: "insert_documents"
    ).affectedCount == documents.count
  }

  /// Rewrites locked rows. Of many, it sends only the columns that have changed.
  static func update(
    _ old: [Document], at addresses: [RowAddress], to new: [Document], on connection: Connection
  ) throws {
    let isFew = new.count <= fewRows
    let sent = isFew ? mutable : mutable.changed(from: old, to: new)
    try connection.update(
      "documents", at: addresses, to: new, columns: sent,
      set: isFew ? allAssignments : assignments(to: sent),
      preparedAs: isFew ? "update_documents" : nil)
  }

  /// A body that is unread or the same stays as it is.
  private static func assignments(to sent: Columns<Document>) -> SQL {
    let body =
      "case when given.body in ('', documents.body) then documents.body else given.body end"
    return sent.list { "\($0) = \($0 == "body" ? body : "given.\($0)")" }
  }

  /// Keeps the last few revisions of each document.
  static func archive(_ superseded: [Document], on connection: Connection) throws {
    guard !superseded.isEmpty else { return }
    let ids = superseded.map(\.id.text)
    let generations = superseded.map(\.revision?.generation)
    try connection.enqueue(
      """
      insert into revisions (id, generation, rev, body)
      select * from unnest(
        \(ids), \(generations), \(superseded.map(\.revision?.text)), \(superseded.map(\.body?.text)))
      on conflict do nothing
      """)
    try connection.enqueue(
      """
      delete from revisions using unnest(\(ids), \(generations)) as newest (id, generation)
      where revisions.id = newest.id and revisions.generation <= newest.generation - \(keptRevisions)
      """)
  }

  /// Removes what follows from the beacons' sightings, apart from evidence and surveys.
  static func forgetObservations(of beacons: [BeaconID], on connection: Connection) throws {
    try delete(beacons, from: ["contributions", "tags", "stays"], on: connection)
  }

  private static func delete(
    _ beacons: [BeaconID], from tables: [String], on connection: Connection
  ) throws {
    for table in tables {
      try connection.query(
        "delete from \(unsafe: table) where beacon = any(\(beacons.map(\.column)))")
    }
  }

  /// Removes all that is kept of deleted beacons outside this table.
  static func purge(
    _ beacons: [BeaconID], exceptSightingsOf lasting: Set<BeaconID>, on connection: Connection
  ) throws {
    try forgetObservations(of: beacons, on: connection)
    try delete(beacons, from: ["photos", "events"], on: connection)
    try delete(
      beacons.filter { !lasting.contains($0) }, from: ["sightings", "evidence"], on: connection)
    try connection.query("delete from revisions where id = any(\(beacons.map(\.description)))")
  }
}
