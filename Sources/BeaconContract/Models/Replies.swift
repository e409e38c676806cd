/// One page of beacons.
public struct BeaconPage: Hashable, Codable, Sendable {
  private enum CodingKeys: String, CodingKey {
    case rows, next
    case updateSeq = "update_seq"
  }

  /// The registry's sequence number when the page was read.
  public let updateSeq: Int
  /// The beacons.
  public let rows: [Beacon]
  /// The URL path of the following page, if there is one.
  public let next: String?
}

/// One page of a beacon's raw sightings, newest first.
public struct SightingPage: Hashable, Codable, Sendable {
  /// The sightings.
  public let sightings: [Sighting]
  /// Those by gateways that had no position. They stand apart, since released clients need one.
  public let unplaced: [Sighting]?
  /// The URL path of the following page, if there is one.
  public let next: String?

  package init(sightings: [Sighting], next: String?) {
    self.sightings = sightings.filter(\.hasPosition)
    unplaced = sightings.allSatisfy(\.hasPosition) ? nil : sightings.filter { !$0.hasPosition }
    self.next = next
  }
}

/// What has changed after a sequence number.
public struct Changes: Hashable, Codable, Sendable {
  private enum CodingKeys: String, CodingKey {
    case epoch, reset, more, rows, removed
    case updateSeq = "update_seq"
  }

  /// The `since` for the next request.
  public let updateSeq: Int
  /// The `epoch` for the next request, by which the server knows its own history.
  public let epoch: String
  /// True when the database has been restored or replaced. Discard what you hold: this page starts
  /// again from the beginning.
  public let reset: Bool
  /// Whether more changes are ready.
  public let more: Bool
  /// Beacons that are new or changed.
  public let rows: [Beacon]
  /// Beacons that were deleted or retired, or that may have left the box or the venue.
  public let removed: [BeaconID]

  /// Makes a page for a preview or a test.
  public init(
    updateSeq: Int, epoch: String, reset: Bool, more: Bool, rows: [Beacon], removed: [BeaconID]
  ) {
    self.updateSeq = updateSeq
    self.epoch = epoch
    self.reset = reset
    self.more = more
    self.rows = rows
    self.removed = removed
  }
}

package struct Count: Codable, Sendable {
  package let count: Int

  package init(count: Int) {
    self.count = count
  }
}

/// `{"ok":true}`.
package struct Done: Codable, Sendable {
  package var ok = true

  package init() {}
}
