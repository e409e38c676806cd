import BeaconContract
import Postgres

/// The documents that a transaction has locked, and what it has done to them.
///
/// Every write goes through one, so this is the only place that takes locks or sequence numbers.
struct Ledger {
  private let connection: Connection
  private var stored: [DocumentID: Document] = [:]
  private var changed: [DocumentID: Document] = [:]
  private var changeOrder: [DocumentID] = []
  private var superseded: [Document] = []
  private var deletedBeacons: [BeaconID] = []

  private static let keptRevisions = 10

  /// Locks in id order, so that two transactions never wait for each other.
  init(locking ids: [DocumentID], on connection: Connection) throws {
    self.connection = connection
    let rows = try connection.query(
      "select \(Document.columns) from documents where id = any(\(ids.map(\.text))) order by id for update"
    )
    for document in try rows.map(Document.init) { stored[document.id] = document }
  }

  subscript(id: DocumentID) -> Document {
    changed[id] ?? stored[id] ?? Document(absent: id)
  }

  func hasChanged(_ id: DocumentID) -> Bool { changed[id] != nil }

  mutating func record(_ document: Document) {
    let before = self[document.id]
    guard document != before else { return }
    if before.body != nil, before.revision != document.revision { superseded.append(before) }
    if let beacon = document.id.beacon, before.body != nil, document.body == nil {
      deletedBeacons.append(beacon)
    }
    if changed.updateValue(document, forKey: document.id) == nil { changeOrder.append(document.id) }
  }

  /// Writes the changes and returns `update_seq`. Call it last: from here to the commit, every
  /// other writer waits.
  mutating func save() throws -> Int {
    var documents = changeOrder.map { self[$0] }
    guard !documents.isEmpty else { return try RegistryState(reading: connection).updateSeq }
    try archiveRevisions()
    try purgeDeletedBeacons()
    let before = documents.compactMap { stored[$0.id] }
    let isSpatial = try documents.map { try $0.isOnMap || stored[$0.id]?.isOnMap == true }
    let live = documents.count { $0.body != nil } - before.count { $0.body != nil }
    let deleted = documents.count { $0.body == nil } - before.count { $0.body == nil }
    let last: Int = try connection.query(
      "select advance_update_seq(\(documents.count), \(live), \(deleted))")[0].get(0)
    for offset in documents.indices {
      documents[offset].seq = last - documents.count + offset + 1
      if isSpatial[offset] { documents[offset].spatialSeq = documents[offset].seq }
    }
    // An absent document has no row to lock, so a rival shows up only now.
    guard try Document.save(documents, on: connection) == documents.count - before.count else {
      throw CreationRace()
    }
    return last
  }

  private func archiveRevisions() throws {
    guard !superseded.isEmpty else { return }
    let ids = superseded.map(\.id.text)
    let generations = superseded.map(\.revision?.generation)
    let bodies = superseded.map { String(decoding: $0.body?.bytes ?? [], as: UTF8.self) }
    try connection.query(
      """
      insert into revisions (id, generation, rev, body)
      select * from unnest(\(ids), \(generations), \(superseded.map(\.revision?.text)), \(bodies))
      on conflict do nothing
      """)
    try connection.query(
      """
      delete from revisions using unnest(\(ids), \(generations)) as newest (id, generation)
      where revisions.id = newest.id and revisions.generation <= newest.generation - \(Self.keptRevisions)
      """)
  }

  private func purgeDeletedBeacons() throws {
    guard !deletedBeacons.isEmpty else { return }
    let keys = deletedBeacons.map(\.column)
    for table in ["sightings", "evidence", "contributions", "photos"] {
      try connection.query("delete from \(unsafe: table) where beacon = any(\(keys))")
    }
    try connection.query(
      "delete from revisions where id = any(\(deletedBeacons.map(\.description)))")
  }
}

extension BeaconID {
  /// The value of a `beacon` column.
  var column: Bytes { Bytes(bytes) }

  init(column: Bytes) throws {
    guard let id = BeaconID(bytes: column.bytes) else {
      throw Migrations.Refusal(description: "a beacon column does not hold 20 bytes")
    }
    self = id
  }
}
