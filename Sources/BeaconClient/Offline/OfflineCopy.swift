public import Foundation
import Positioning
import SpatialIndex

/// The beacons of a venue, a box or the whole registry, kept in a file and searched with no network.
///
/// It holds no retired beacons. With the beacons it holds their venues' floors, zones and radio
/// maps. Its answers are those that the server gave at the last sync.
public actor OfflineCopy {
  private var file: CopyFile
  private(set) var held = Replica()
  private var timesChanged = 0
  /// Made from the venues' bytes when they are first needed.
  private var models: [String: (tag: String, model: VenueModel?)] = [:]

  /// Set if the file could not be read. It was then set aside, and the copy is empty until a sync.
  public nonisolated let damage: StorageError?

  /// Opens the copy in a file, which the first sync makes. A large one takes a while: see `open`.
  ///
  /// Throws, and leaves the file alone, if a later version of this library wrote it.
  public init(file url: URL) throws {
    var file = CopyFile(url)
    do {
      held = try file.read() ?? Replica()
      damage = nil
    } catch  where error is MappingError || error is InvalidValue {
      damage = StorageError(file: try file.setAside(), reason: "set aside as damaged: \(error)")
    }
    self.file = file
  }

  /// Opens the copy on a thread of its own, so that the caller's actor is not held up.
  public static func open(file url: URL) async throws -> OfflineCopy {
    try await withCheckedThrowingContinuation { continuation in
      DispatchQueue.global().async {
        continuation.resume(with: Result { try OfflineCopy(file: url) })
      }
    }
  }

  /// The area that it covers, if it is the copy of a box.
  public var box: BoundingBox? { held.scope.box }
  /// The id of the venue that it covers, if it is the copy of a venue.
  public var venueID: String? { held.scope.venue }
  /// When a sync last finished. Nil means that the copy is not complete yet.
  public var syncedAt: Date? { held.syncedAt }
  /// The registry's sequence number that it has reached.
  public var updateSeq: Int { held.updateSeq }
  /// How many beacons it holds.
  public var count: Int { held.byID.count }
  /// The venues of its beacons, with their floors.
  public var venues: [Venue] { held.venues.values.map(\.venue).sorted { $0.id < $1.id } }

  /// A floor's zones.
  public func zones(ofFloor floor: String, of venue: String) -> [Venue.Zone] {
    held.venues[venue]?.zones[floor]?.content.zones ?? []
  }

  /// One beacon, if the copy holds it.
  public func beacon(_ id: BeaconID) -> Beacon? { held.byID[id]?.beacon }

  /// Those of the beacons that the copy holds.
  public func lookUp(_ ids: [BeaconID]) -> [Beacon] {
    var seen: Set<BeaconID> = []
    return ids.filter { seen.insert($0).inserted }.compactMap(beacon)
  }

  /// The beacons that match, in order of id.
  public func beacons(_ filter: BeaconFilter = BeaconFilter()) -> [Beacon] { held.beacons(filter) }

  /// Up to `limit` beacons that match, nearest first, each with its `distance`.
  public func nearest(
    to center: Coordinate, withinMeters radius: Double? = nil, limit: Int = 20,
    matching filter: BeaconFilter = BeaconFilter()
  ) -> [Beacon] {
    held.nearest(in: Vicinity(center: center, meters: radius), limit: limit, matching: filter)
  }

  /// The UUIDs that an app at this point should monitor, among those that the copy holds.
  public func regions(near center: Coordinate, withinMeters meters: Double? = nil) -> Regions {
    held.regions(in: Vicinity(center: center, meters: meters))
  }

  /// Where a phone that has heard these is. Nil if they do not tell. To follow a phone, a
  /// `LocationTracker` does less work.
  public func locate(_ heard: [HeardBeacon]) -> Location? {
    let models = models(of: venues(knowing: heard)).compactMap(\.model)
    let readings = heard.phoneReadings { held.byID[$0] }
    return PhoneTracker.locate(readings, models: models).flatMap(held.location)
  }

  func venues(knowing heard: [HeardBeacon]) -> Set<String> {
    Set(Set(heard.map(\.id)).compactMap { held.byID[$0]?[.venue]?.text })
  }

  /// One that only a later version could read is nil, and the beacons' positions then serve.
  func models(of venues: Set<String>) -> [(tag: String, model: VenueModel?)] {
    venues.sorted().compactMap { id in
      guard let bytes = held.venues[id]?.model else { return nil }
      if models[id]?.tag != bytes.tag {
        models[id] = (bytes.tag, try? VenueModel(bytes: [UInt8](bytes.content)))
      }
      return models[id]
    }
  }
}

extension Replica {
  func location(of fix: Fix) -> Location? {
    try? Location(fix) { venues[$1.venue]?.zones[$1.floor]?.content.zone(at: $0)?.name }
  }
}

// MARK: - Syncing

extension OfflineCopy {
  /// What one sync changed.
  public struct Update: Hashable, Sendable {
    /// Beacons that are new or changed.
    public internal(set) var changedIDs: Set<BeaconID> = []
    /// Beacons that were deleted or retired, or that left the box or the venue.
    public internal(set) var removedIDs: Set<BeaconID> = []
    /// The ids of venues whose floors, zones or radio maps have changed.
    public internal(set) var changedVenues: Set<String> = []
    /// Whether the copy was fetched anew, because the registry had been restored or replaced.
    public internal(set) var wasReset = false

    /// How many beacons are new or changed.
    public var changed: Int { changedIDs.count }
    /// How many were removed.
    public var removed: Int { removedIDs.count }

    var isEmpty: Bool { changedIDs.isEmpty && removedIDs.isEmpty && changedVenues.isEmpty }

    mutating func note(_ id: BeaconID, isRemoved: Bool) {
      if isRemoved {
        (_, _) = (changedIDs.remove(id), removedIDs.insert(id))
      } else {
        (_, _) = (removedIDs.remove(id), changedIDs.insert(id))
      }
    }
  }

  /// Fetches what has changed, and returns once it is on disk.
  ///
  /// - Parameters:
  ///   - client: The registry to follow.
  ///   - box: The area to cover, or nil for everything. Another box than last time is fetched anew,
  ///     and the old beacons keep answering until that has finished.
  ///   - wait: How long the server may hold its answer while nothing changes, up to a minute.
  @discardableResult
  public func sync(with client: BeaconClient, box: BoundingBox?, wait: Duration? = nil)
    async throws -> Update
  {
    var update = Update()
    try await sync(Replica.Scope(box: box), with: client, wait: wait, noting: &update)
    return update
  }

  /// The same for the beacons of a venue, wherever they are.
  @discardableResult
  public func sync(with client: BeaconClient, venue: String, wait: Duration? = nil) async throws
    -> Update
  {
    var update = Update()
    try await sync(Replica.Scope(venue: venue), with: client, wait: wait, noting: &update)
    return update
  }

  /// Keeps the copy in step for as long as the stream is read, and yields each sync that changes it.
  ///
  /// It outlasts a lost network, and ends with an error if the registry refuses it or the file
  /// cannot be written.
  public nonisolated func updates(from client: BeaconClient, box: BoundingBox?)
    -> AsyncThrowingStream<Update, any Error>
  {
    AsyncThrowingStream { try await self.nextUpdate(of: Replica.Scope(box: box), from: client) }
  }

  /// The same for the beacons of a venue.
  public nonisolated func updates(from client: BeaconClient, venue: String)
    -> AsyncThrowingStream<Update, any Error>
  {
    AsyncThrowingStream { try await self.nextUpdate(of: Replica.Scope(venue: venue), from: client) }
  }

  private func nextUpdate(of scope: Replica.Scope, from client: BeaconClient) async throws
    -> Update?
  {
    var (update, failures) = (Update(), 0)
    // The first look does not wait, since a venue may have changed while no beacon has.
    var wait = Duration?.none
    while update.isEmpty, !Task.isCancelled {
      do {
        try await sync(scope, with: client, wait: wait, noting: &update)
        (failures, wait) = (0, .seconds(30))
      } catch {
        let status = (error as? APIError)?.status ?? 0
        guard error is ClientError || error is CancellationError || status == 429 || status >= 500
        else { throw error }
        (failures, wait) = (failures + 1, nil)
        try? await Task.sleep(for: .seconds(1 << min(failures - 1, 5)))
      }
    }
    return update.isEmpty ? nil : update
  }

  private func sync(
    _ scope: Replica.Scope, with client: BeaconClient, wait: Duration?, noting update: inout Update
  ) async throws {
    var wait = held.scope == scope && held.syncedAt != nil ? wait : nil
    while !held.isOutdated, held.scope == scope || held.updateSeq == 0 {
      let (start, timesBefore) = (held.scope == scope ? held : Replica(scope), timesChanged)
      var (replica, noted) = (start, update)
      let steps = try await replica.advance(with: client, wait: wait, noting: &noted)
      wait = nil
      guard let steps else {
        update.wasReset = true
        break
      }
      // Another sync got there first, and may have got further.
      guard timesChanged == timesBefore else { continue }
      try save(replica, by: steps.json, after: start, isChanged: !noted.isEmpty)
      update = noted
      if steps.isLast { return }
    }

    // A part of a download never replaces what answers now.
    var (replica, unused) = (Replica(scope), Update())
    while true {
      let steps = try await replica.advance(with: client, wait: nil, noting: &unused)
      if steps == nil { replica = Replica(scope) }
      if steps?.isLast == true { break }
    }
    try file.write(replica)
    update.note(differencesFrom: held, to: replica)
    held = replica
    timesChanged += 1
  }

  private func save(_ replica: Replica, by steps: [Data], after start: Replica, isChanged: Bool)
    throws
  {
    if start.updateSeq == 0, start.syncedAt == nil {
      try file.write(steps, of: replica)
    } else if try file.waste > (isChanged ? 2 : 20)
      || !file.append(steps, isComplete: replica.syncedAt != nil)
    {
      try file.write(replica)
    }
    held = replica
    timesChanged += 1
  }
}

extension OfflineCopy.Update {
  fileprivate mutating func note(differencesFrom old: Replica, to new: Replica) {
    new.forEachBeacon {
      if old.byID[$0.id]?.saysTheSame(as: $0) != true { note($0.id, isRemoved: false) }
    }
    old.forEachBeacon { if new.byID[$0.id] == nil { note($0.id, isRemoved: true) } }
    changedVenues.formUnion(
      Set(old.venues.keys).union(new.venues.keys).filter {
        new.venues[$0]?.isTheSame(as: old.venues[$0]) != true
      })
  }
}

extension Replica {
  /// Takes one page of changes, and after the last the venues. Gives those steps as JSON, or nil if
  /// the registry has been restored or replaced.
  fileprivate mutating func advance(
    with client: BeaconClient, wait: Duration?, noting update: inout OfflineCopy.Update
  ) async throws -> (json: [Data], isLast: Bool)? {
    var query = ChangesQuery(since: updateSeq, epoch: epoch, box: scope.box)
    query.venue = scope.venue
    let request = client.request(query, wait: wait)
    let reply = try await client.translatingRefusals { try await client.http.perform(request) }.body
    guard let page = try? Mapper().decode(Step.self, from: reply), let reached = page.updateSeq,
      page.rows != nil
    else { throw ClientError(.invalidResponse, "the answer is not a page of changes") }
    guard page.reset != true else { return nil }
    guard reached > updateSeq || page.more != true else {
      throw ClientError(.invalidResponse, "the changes promise more but get no further")
    }
    apply(page, noting: &update)
    guard page.more != true else { return ([reply], false) }

    let wanted = wantedVenues
    var steps: [Step] = []
    for id in wanted.union(venues.keys).sorted() {
      let venue =
        wanted.contains(id) ? try await HeldVenue(id, after: venues[id], from: client) : nil
      if let venue, !venue.isTheSame(as: venues[id]) { steps.append(Step(venue: venue)) }
      if venue == nil, venues[id] != nil { steps.append(Step(droppedVenue: id)) }
    }
    steps.append(Step(syncedAt: Date()))
    for step in steps { apply(step, noting: &update) }
    return (try [reply] + steps.map { try Mapper().encode($0) }, true)
  }
}
