import BeaconContract
import Postgres

/// One writing transaction: the documents that it has locked, and what it has done to them.
///
/// Every write goes through one, so this is the only place that takes locks or sequence numbers.
final class Ledger {
  let connection: Connection
  /// The newest at hand, which may be behind the database.
  private let snapshot: Snapshot?
  let rules: Rules
  private var stored: [DocumentID: Document] = [:]
  /// Of stored beacons whose bodies were left unread.
  private var records: [DocumentID: BeaconRecord] = [:]
  private var changed: [DocumentID: Document] = [:]
  private var changeOrder: [DocumentID] = []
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
    for document in try Document.lock(ids, readingBodies: true, on: connection) {
      stored[document.id] = document
    }
  }

  /// As `lock`, for a write that leaves the owners' records as they are. These come from the index,
  /// and only one that the index has yet to hear of is fetched.
  func lockToObserve(_ ids: [BeaconID], skippingLocked: Bool = false) throws {
    var unknown: [DocumentID] = []
    for document in try Document.lock(
      ids.map(DocumentID.init), readingBodies: false, skippingLocked: skippingLocked, on: connection
    ) {
      stored[document.id] = document
      guard document.isAuthored, document.body != nil, let id = document.id.beacon else { continue }
      let record = snapshot?.beacon(id)?.record(at: document.revision)
      if let record { records[document.id] = record } else { unknown.append(document.id) }
    }
    if !unknown.isEmpty { try lock(unknown) }
  }

  /// As `lockToObserve`, but it returns those that another transaction holds rather than wait.
  func lockToObserve(unlessHeld ids: [BeaconID]) throws -> Set<BeaconID> {
    try lockToObserve(ids, skippingLocked: true)
    guard stored.count < ids.count else { return [] }
    return Set(try Document.existing(ids.filter { stored[DocumentID($0)] == nil }, on: connection))
  }

  /// As `lockToObserve`, but a longer wait for any of them fails the transaction.
  func lockToObserve(_ ids: [BeaconID], waitingMilliseconds limit: Int) throws {
    try connection.enqueue("set local lock_timeout = \(unsafe: String(limit))")
    try lockToObserve(ids)
    try connection.enqueue("set local lock_timeout to default")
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
    changed[id] ?? stored[id] ?? Document(absent: id)
  }

  /// Nil unless it is live.
  func beacon(_ id: BeaconID) throws -> BeaconState? {
    try content(of: self[DocumentID(id)])?.beacon
  }

  /// Cheaper than the whole beacon, which only an edit's transaction has to work out for this.
  func ownersRecord(_ id: BeaconID) throws -> BeaconRecord? {
    try records[DocumentID(id)] ?? beacon(id)?.record
  }

  func hasChanged(_ id: DocumentID) -> Bool { changed[id] != nil }

  /// - Parameter isNews: Tells feeds of it even if the row is the same, as after a new photo.
  func record(_ document: Document, isNews: Bool = false) {
    let before = self[document.id]
    guard isNews || document != before else { return }
    if let beacon = document.id.beacon, before.body != nil, document.body == nil {
      deletedBeacons.append(beacon)
    } else if before.body != nil, before.revision != document.revision {
      superseded.append(before)
    }
    if changed.updateValue(document, forKey: document.id) == nil { changeOrder.append(document.id) }
  }

  /// Changes what is observed of a beacon, which this brings into being if it is unknown.
  func observe(_ id: BeaconID, _ change: (inout Observation) throws -> Void) rethrows {
    var document = self[DocumentID(id)]
    if document.body == nil { document.revise(to: DocumentBody(identifying: id), authored: false) }
    try change(&document.observation)
    record(document)
  }

  /// Works out again what follows from the rules and the catalogs, after one of those has changed.
  func reconsiderLockedBeacons() throws {
    for id in stored.keys.sorted() {
      var document = self[id]
      _ = try settledContent(of: &document, isAnew: true)
      record(document)
    }
  }

  private func settledContent(of document: inout Document, isAnew: Bool = false) throws -> Change
    .Content?
  {
    let content = try content(of: document)
    guard var beacon = content?.beacon else { return content }
    try settle(&beacon, isAnew: isAnew)
    document.observation = beacon.observation
    return .beacon(beacon)
  }

  private func content(of document: Document) throws -> Change.Content? {
    try document.content(record: document.body == .unread ? records[document.id] : nil)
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
    var documents = changeOrder.map { self[$0] }
    guard !documents.isEmpty else {
      try announce([])
      return Commit(changes: [], state: try RegistryState(reading: connection))
    }
    var changes = try documents.indices.map { offset in
      let id = documents[offset].id
      return try Change(
        of: id, from: stored[id].flatMap(content), to: settledContent(of: &documents[offset]))
    }
    try Document.archive(superseded, on: connection)
    try discard(deletedBeacons.map { ($0, stored[DocumentID($0)]?.observation.sightings ?? 0) })
    if !deletedBeacons.isEmpty { try unlearn(deletedBeacons) }
    try announce(changes)
    let before = documents.compactMap { stored[$0.id] }
    let state = try RegistryState.advance(
      by: documents.count,
      live: documents.count { $0.body != nil } - before.count { $0.body != nil },
      deleted: documents.count { $0.body == nil } - before.count { $0.body == nil }, on: connection)
    for offset in documents.indices {
      let seq = state.updateSeq - documents.count + offset + 1
      changes[offset].number(seq)
      documents[offset].extendReach(
        by: changes[offset], forgettingPast: erased.contains(changes[offset].id))
      documents[offset].seq = seq
      if changes[offset].isSpatial { documents[offset].spatialSeq = seq }
    }
    // An absent document has no row to lock, so a rival shows up only now.
    guard try Document.save(documents, newCount: documents.count - before.count, on: connection)
    else { throw CreationRace() }
    for document in documents { changed[document.id] = document }
    let commit = Commit(changes: changes, state: state)
    self.commit = commit
    return commit
  }
}

/// The changes of one transaction, whose sequence numbers run up to the state's.
struct Commit: Sendable {
  let changes: [Change]
  let state: RegistryState
}

/// Another transaction created a document that this one took to be absent.
private struct CreationRace: Error {}

/// Runs transactions, and tells this server's index what they changed.
struct Writer: Sendable {
  let pool: Pool
  let follower: Follower
  let rules: Rules

  /// Runs `body` again if it lost a race. A document is created only once, so a race cannot be lost
  /// for ever.
  func write<Value: Sendable>(
    timeout: Duration = .seconds(20), _ body: @escaping @Sendable (Ledger) throws -> Value
  ) async throws -> Value {
    var attemptsLeft = 20
    while true {
      do {
        let (value, commit) = try await pool.withTransaction(timeout: timeout) { connection in
          let ledger = Ledger(on: connection, beside: follower.latest, rules: rules)
          return (try body(ledger), ledger.commit)
        }
        follower.hear(of: commit)
        return value
      } catch {
        let isRace = error is CreationRace || (error as? PostgresError)?.isRetryableConflict == true
        guard isRace, attemptsLeft > 0 else { throw error }
        attemptsLeft -= 1
      }
    }
  }
}

extension APIError {
  static let beingRestored = unavailable("The database is being restored; try again shortly.")

  /// What a client may be told of any failure. Nil for one that is the server's own fault.
  package init?(_ error: any Error) {
    let missingTableOrFunction: [String?] = ["42P01", "42883"]
    let (uniqueViolation, foreignKeyViolation) = ("23505", "23503")
    switch error {
    case let error as APIError: self = error
    case let error as InvalidValue: self = .badRequest(error.reason)
    case let error as PostgresError where error.sqlState == uniqueViolation:
      self.init(status: 409, name: "conflict", reason: "That exists already.")
    case let error as PostgresError where error.sqlState == foreignKeyViolation:
      self.init(status: 409, name: "conflict", reason: "That is still in use, or is gone.")
    case let error as PostgresError where missingTableOrFunction.contains(error.sqlState):
      self = .beingRestored
    case let error as PostgresError where error.isUnavailable || error.isRetryableConflict:
      self = .unavailable("The database is unavailable; try again shortly.")
    default: return nil
    }
  }
}
