import BeaconContract
import Postgres

/// One writing transaction: the documents that it has locked, and what it has done to them.
///
/// Every write goes through one, so this is the only place that takes locks or sequence numbers.
final class Ledger {
  /// A class, since documents are large and a batch has thousands.
  private final class Held {
    /// Nil if it has no row.
    var stored: Document?
    var address: RowAddress?
    var current: Document
    var hasChanged = false
    /// Of a stored beacon whose body was left unread.
    var record: BeaconRecord?

    init(absent id: DocumentID) {
      current = Document(absent: id)
    }

    func content(of document: Document) throws -> Change.Content? {
      try document.content(record: document.body == .unread ? record : nil)
    }
  }

  let connection: Connection
  /// The newest at hand, which may be behind the database.
  private let snapshot: Snapshot?
  let rules: Rules
  private var held: [DocumentID: Held] = [:]
  /// In the order of their first changes.
  private var changed: [Held] = []
  private var superseded: [Document] = []
  private var deletedBeacons: [BeaconID] = []
  /// Beacons that lose sightings, and with them any trace of where those put them.
  var erased: Set<DocumentID> = []
  /// What has happened that the changes do not show. `save` writes it.
  var events: [StoredEvent] = []
  var journal = Journal()
  private var catalogs: Catalogs
  private var currentCatalogs: Set<Catalogs.Name> = []
  /// What `save` wrote, unless a catalog has changed since.
  private(set) var commit: Commit?

  init(on connection: Connection, beside snapshot: Snapshot?, rules: Rules) {
    self.rules = rules
    self.connection = connection
    self.snapshot = snapshot
    catalogs = snapshot?.catalogs ?? Catalogs()
  }

  // MARK: Locking

  /// It locks in id order, so two transactions never wait for each other. So call it once, unless
  /// other writers are locked out.
  func lock(_ ids: [DocumentID]) throws {
    for row in try Document.lock(ids, readingBodies: true, on: connection).rows() {
      try hold(row)
    }
  }

  /// As `lock`, for a write that leaves the owners' records as they are. These come from the index,
  /// and only one that the index has yet to hear of is fetched.
  func lockToObserve(_ ids: [BeaconID]) throws {
    try hold(unread: Document.lock(ids.map(DocumentID.init), readingBodies: false, on: connection))
  }

  /// As `lockToObserve`, with the beacons' evidence in the same round trip.
  ///
  /// - Parameter patience: A longer wait for any of them, in milliseconds, fails the transaction.
  ///   With none, those that another transaction holds are left out.
  func lockWithEvidence(_ ids: [BeaconID], patience: Int?) throws -> (
    evidence: [BeaconID: StoredEvidence], leftOut: Set<BeaconID>
  ) {
    if let patience {
      try connection.enqueue("set local lock_timeout = \(unsafe: String(patience))")
    }
    let locked = try Document.lock(
      ids.map(DocumentID.init), readingBodies: false, skippingLocked: patience == nil,
      on: connection)
    if patience != nil { try connection.enqueue("set local lock_timeout to default") }
    let evidence = try StoredEvidence.ask(for: ids, on: connection)
    try hold(unread: locked)
    let missing = held.count < ids.count ? ids.filter { held[DocumentID($0)] == nil } : []
    return try (StoredEvidence.read(evidence), Set(Document.existing(missing, on: connection)))
  }

  private func hold(unread answer: Answer) throws {
    let rows = try answer.rows()
    held.reserveCapacity(held.count + rows.count)
    var unknown: [DocumentID] = []
    for row in rows {
      let new = try hold(row)
      guard let document = new.stored, document.isAuthored, document.body != nil,
        let id = document.id.beacon
      else { continue }
      new.record = snapshot?.beacon(id)?.record(at: document.revision)
      if new.record == nil { unknown.append(document.id) }
    }
    if !unknown.isEmpty { try lock(unknown) }
  }

  @discardableResult
  private func hold(_ row: Row) throws -> Held {
    let document = try Document(row)
    let held = holding(document.id)
    (held.stored, held.address) = (document, try Document.address(ofLocked: row))
    if !held.hasChanged { held.current = document }
    return held
  }

  private func holding(_ id: DocumentID) -> Held {
    if let known = held[id] { return known }
    let new = Held(absent: id)
    held[id] = new
    return new
  }

  /// Waits for every other writer of documents, and keeps new ones out until the commit. It is for
  /// changing a catalog that their writes depend on.
  func lockOutOtherWriters() throws {
    try Document.lockTable(on: connection)
  }

  /// The index as the database has it, which lasts only while other writers are locked out.
  func currentIndex() throws -> Index {
    try Snapshot.following(snapshot, on: connection) { _ in }.index
  }

  // MARK: Documents

  subscript(id: DocumentID) -> Document {
    held[id]?.current ?? Document(absent: id)
  }

  /// Nil unless it is live.
  func beacon(_ id: BeaconID) throws -> BeaconState? {
    try held[DocumentID(id)].flatMap { try $0.content(of: $0.current) }?.beacon
  }

  /// Cheaper than the whole beacon, which only an edit's transaction has to work out for this.
  func ownersRecord(_ id: BeaconID) throws -> BeaconRecord? {
    try held[DocumentID(id)]?.record ?? beacon(id)?.record
  }

  func hasChanged(_ id: DocumentID) -> Bool { held[id]?.hasChanged == true }

  /// - Parameter isNews: Tells feeds of it even if the row is the same, as after a new photo.
  func record(_ document: Document, isNews: Bool = false) {
    let held = holding(document.id)
    let before = held.current
    guard isNews || document != before else { return }
    if let beacon = document.id.beacon, before.body != nil, document.body == nil {
      deletedBeacons.append(beacon)
    } else if before.body != nil, before.revision != document.revision {
      superseded.append(before)
    }
    held.current = document
    markChanged(held)
  }

  /// Changes what is observed of a beacon, which this brings into being if it is unknown.
  func observe(_ id: BeaconID, _ change: (inout Observation) throws -> Void) rethrows {
    let held = holding(DocumentID(id))
    var observation = held.current.observation
    try change(&observation)
    if held.current.body == nil {
      held.current.revise(to: DocumentBody(identifying: id), authored: false)
    } else if observation == held.current.observation {
      return
    }
    held.current.observation = observation
    markChanged(held)
  }

  private func markChanged(_ held: Held) {
    if !exchange(&held.hasChanged, with: true) { changed.append(held) }
  }

  /// Works out again what follows from the rules and the catalogs, after one of those has changed.
  func reconsiderLockedBeacons() throws {
    for (_, held) in held.filter({ $1.stored != nil }).sorted(by: { $0.key < $1.key }) {
      guard var beacon = try held.content(of: held.current)?.beacon else { continue }
      try settle(&beacon, isAnew: true)
      observe(beacon.id) { $0 = beacon.observation }
    }
  }

  private func settledContent(of held: Held) throws -> Change.Content? {
    let content = try held.content(of: held.current)
    guard case .beacon(var beacon) = content else { return content }
    try settle(&beacon, isAnew: false)
    held.current.observation = beacon.observation
    return .beacon(beacon)
  }

  // MARK: Catalogs

  /// The catalogs, of which this one is as the database has it now.
  func catalogs(withCurrent name: Catalogs.Name) throws -> Catalogs {
    if currentCatalogs.insert(name).inserted { try catalogs.catchUp([name], on: connection) }
    return catalogs
  }

  /// Has every server read the catalog again. From here to the commit, every other writer waits.
  func noteChange(of name: Catalogs.Name) throws {
    try Catalogs.noteChange(of: name, on: connection)
    currentCatalogs.remove(name)
    commit = nil
  }

  /// Call after `save`, while it holds the registry's row, which revoking also takes. A write that
  /// was let in just before its key was revoked then cannot land after that key's erasure.
  func requireUnrevoked(_ keyIDs: [Int32]) throws {
    var unsure = Set(keyIDs)
    if let snapshot, snapshot.catalogsVersion == commit?.state.catalogsVersion {
      unsure.subtract(snapshot.catalogs.keys.values.lazy.map { $0.id })
    }
    try Key.requireUnrevoked(Array(unsure), on: connection)
  }

  // MARK: Saving

  /// Writes the documents that have changed. Call it once, and as late as can be: from here to the
  /// commit, every other writer waits.
  @discardableResult
  func save() throws -> Commit {
    guard !changed.isEmpty else {
      try announce([])
      return Commit(changes: [], state: try RegistryState(reading: connection))
    }
    let saved = changed
    var (live, deleted) = (0, 0)
    var changes = try saved.map { held in
      if held.current.body == nil { deleted += 1 } else { live += 1 }
      if held.stored?.body != nil { live -= 1 } else if held.stored != nil { deleted -= 1 }
      return try Change(
        of: held.current.id, from: held.stored.flatMap(held.content), to: settledContent(of: held))
    }
    try Document.archive(superseded, on: connection)
    try discard(
      deletedBeacons.map { ($0, held[DocumentID($0)]?.stored?.observation.sightings ?? 0) })
    if !deletedBeacons.isEmpty { try unlearn(deletedBeacons) }
    try announce(changes)
    let state = try RegistryState.advance(
      by: saved.count, live: live, deleted: deleted, on: connection)
    for (offset, held) in saved.enumerated() {
      changes[offset].seq = state.updateSeq - saved.count + offset + 1
      held.current.take(changes[offset], forgettingPast: erased.contains(held.current.id))
    }
    try write(saved)
    let commit = Commit(changes: changes, state: state)
    self.commit = commit
    return commit
  }

  private func write(_ saved: [Held]) throws {
    let old = saved.filter { $0.address != nil }
    let (before, after) = (old.map { $0.stored ?? $0.current }, old.map(\.current))
    let new = saved.filter { $0.address == nil }.map(\.current)
    try ChangesTable.move(
      new.isEmpty ? after : after + new, from: before.map(\.seq), on: connection)
    try Document.update(before, at: old.compactMap(\.address), to: after, on: connection)
    // An absent document has no row to lock, so a rival shows up only now.
    guard try Document.insert(new, on: connection) else { throw CreationRace() }
  }
}

/// The changes of one transaction, whose sequence numbers run up to the state's.
struct Commit: Sendable {
  let changes: [Change]
  let state: RegistryState
}

/// Another transaction created a document that this one took to be absent.
struct CreationRace: Error {}
