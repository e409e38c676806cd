public import Foundation

/// The beacons of a box, or of the whole registry, kept in a file and searched with no network.
///
/// It holds no retired beacons. Its answers are those that the server gave at the last sync.
public actor OfflineCopy {
  /// What one sync changed.
  public struct Update: Hashable, Sendable {
    /// Beacons that are new or changed.
    public internal(set) var changed = 0
    /// Beacons that were deleted or retired, or that left the box.
    public internal(set) var removed = 0
    /// Whether the copy was fetched anew, because the registry had been restored or replaced.
    public internal(set) var wasReset = false
  }

  private let file: DurableFile
  private var held = Replica(box: nil)
  private var timesSaved = 0

  /// Set if the file could not be read. It was then set aside, and the copy is empty until a sync.
  public nonisolated let damage: StorageError?

  /// Opens the copy in a file, which the first sync makes.
  ///
  /// Throws, and leaves the file alone, if a later version of this library wrote it.
  public init(file url: URL) throws {
    file = DurableFile(url)
    do {
      held = try Replica(reading: file) ?? Replica(box: nil)
      damage = nil
    } catch let error as MappingError {
      damage = StorageError(file: try file.setAside(), reason: "set aside as damaged: \(error)")
    }
  }

  /// The area that it covers, or nil for everything.
  public var box: BoundingBox? { held.box }
  /// When a sync last finished. Nil means that the copy is not complete yet.
  public var syncedAt: Date? { held.syncedAt }
  /// The registry's sequence number that it has reached.
  public var updateSeq: Int { held.updateSeq }
  /// How many beacons it holds.
  public var count: Int { held.beacons.count }

  /// One beacon, if the copy holds it.
  public func beacon(_ id: BeaconID) -> Beacon? { held.beacons[id] }

  /// The beacons that match, in order of id.
  public func beacons(_ filter: BeaconFilter = BeaconFilter()) -> [Beacon] {
    held.sorted(matching: filter)
  }

  /// Up to `limit` beacons that match, nearest first, each with its `distance`.
  public func nearest(
    to center: Coordinate, withinMeters radius: Double? = nil, limit: Int = 20,
    matching filter: BeaconFilter = BeaconFilter()
  ) -> [Beacon] {
    var found: [(meters: Double, id: BeaconID)] = []
    for beacon in held.beacons.values where filter.matches(beacon) {
      if let meters = beacon.coordinate.map(center.meters), meters <= radius ?? .infinity {
        found.append((meters, beacon.id))
      }
    }
    return found.sorted(by: <).prefix(max(0, limit)).compactMap { meters, id in
      var beacon = held.beacons[id]
      beacon?.distance = (meters * 100).rounded() / 100
      return beacon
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
    var wait = wait
    while true {
      let (before, timesSavedBefore) = (held, timesSaved)
      var draft = before.box == box ? before : Replica(box: box)
      var update = Update()
      do {
        try await draft.catchUp(with: client, wait: wait, noting: &update)
      } catch {
        // A first download resumes, but a part of one never replaces a complete copy.
        let isProgress = draft.syncedAt != nil || before.syncedAt == nil
        if isProgress, draft.updateSeq != before.updateSeq, timesSaved == timesSavedBefore {
          try save(draft)
        }
        throw error
      }
      // Another sync finished meanwhile, and may have got further.
      guard timesSaved == timesSavedBefore else {
        wait = nil
        continue
      }
      try save(draft)
      update.changed = draft.beacons.count { before.beacons[$0.key] != $0.value }
      update.removed = before.beacons.keys.count { draft.beacons[$0] == nil }
      return update
    }
  }

  private func save(_ replica: Replica) throws {
    try replica.write(to: file)
    held = replica
    timesSaved += 1
  }
}
