import BeaconContract
import Foundation

/// A document at its latest change, with all that a feed needs of it worked out once.
///
/// Unchecked because `lock` guards `briefRow` and `lines`.
package final class FeedItem: @unchecked Sendable {
  package let seq: Int
  let beacon: BeaconID?
  let reach: Reach
  fileprivate let document: Document
  /// Nil unless it is a live beacon that is not retired.
  private let row: BeaconEntry?
  private let coordinate: Coordinate?
  private let venue: String?

  private let lock = NSLock()
  private var briefRow: BeaconEntry?
  private var lines: (bare: [UInt8]?, whole: [UInt8]?)

  /// The snapshot lends its row, if that is of the same change.
  init(_ document: Document, beside snapshot: Snapshot? = nil) throws {
    self.document = document
    (seq, beacon) = (document.seq, document.id.beacon)
    var reach = document.reach
    reach.from = reach.from ?? document.seq
    self.reach = reach
    let indexed = beacon.flatMap { snapshot?.beacon($0) }
    let entry = try indexed?.seq == seq ? indexed : document.beacon().map(BeaconEntry.init)
    row = entry?.status == .retired ? nil : entry
    (coordinate, venue) = (row?.coordinate, row?[.venue]?.text)
  }

  /// Nil unless it is in the area now.
  func row(in area: FeedArea, isBrief: Bool) -> BeaconEntry? {
    guard let row, area.box.map({ coordinate.map($0.contains) ?? false }) ?? true,
      area.venue == nil || area.venue == venue
    else { return nil }
    guard isBrief else { return row }
    return lock.withLock {
      briefRow = briefRow ?? Match(entry: row).brief.entry
      return briefRow
    }
  }

  /// Its line in CouchDB's feed. Only the first caller's `render` runs.
  package func line(withBody: Bool, render: (Document) -> [UInt8]) -> [UInt8] {
    lock.withLock {
      if let line = withBody ? lines.whole : lines.bare { return line }
      let line = render(document)
      if withBody { lines.whole = line } else { lines.bare = line }
      return line
    }
  }
}

/// The beacons that a feed follows.
struct FeedArea: Sendable {
  let box: BoundingBox?
  let venue: String?

  /// Whether what has that reach may have been here after a sequence number. `DocumentPage` asks the
  /// database the same.
  func meets(_ reach: Reach, after seq: Int) -> Bool {
    if reach.from ?? .max > seq { return true }
    if let box {
      guard let west = reach.west, let south = reach.south, let east = reach.east,
        let north = reach.north, south <= box.north, north >= box.south,
        box.west <= box.east
          ? west <= box.east && east >= box.west : west <= box.east || east >= box.west
      else { return false }
    }
    return venue.map { reach.venues.utf8.contains(Reach.entry(forVenue: $0).utf8) } ?? true
  }
}

extension Reach {
  /// One that every area meets which meets any of the beacons'.
  init(around items: [FeedItem]) {
    self.init(from: 0)
    var names: Set<String> = []
    for item in items where item.beacon != nil {
      let other = item.reach
      west = min(west ?? .infinity, other.west ?? .infinity)
      south = min(south ?? .infinity, other.south ?? .infinity)
      east = max(east ?? -.infinity, other.east ?? -.infinity)
      north = max(north ?? -.infinity, other.north ?? -.infinity)
      from = max(from ?? 0, other.from ?? .max)
      names.insert(other.venues)
    }
    venues = names.joined()
  }
}

/// The latest change of each document that changed in a stretch of one epoch.
struct RecentChanges {
  private struct Slot {
    let seq: Int
    /// Nil once the document has changed again.
    var item: FeedItem?
  }

  let epoch: UUID
  private(set) var after: Int
  private(set) var through: Int
  private var slots: [Slot] = []
  private var latest: [DocumentID: Int] = [:]
  private var bytes = 0
  private var agedThrough = 0

  /// Room for the largest batch. A feed that is further behind reads the database.
  static let mostChanges = Limits.batchItems + 2_000
  private static let mostBytes = 8 << 20

  init(at seq: Int, of epoch: UUID) {
    (self.epoch, after, through) = (epoch, seq, seq)
  }

  func items(after seq: Int) -> [FeedItem] {
    slots[offset(after: seq)...].compactMap(\.item)
  }

  mutating func append(_ items: [FeedItem], through end: Int) {
    for item in items {
      if let old = latest[item.document.id] { empty(offset(after: old - 1)) }
      latest[item.document.id] = item.seq
      slots.append(Slot(seq: item.seq, item: item))
      bytes += item.document.body?.bytes.count ?? 0
    }
    through = end
    guard slots.count > Self.mostChanges || bytes > Self.mostBytes else { return }
    // Dropping more than it must makes this rare.
    var (dropped, left) = (0, bytes)
    while slots.count - dropped > Limits.batchItems || left > Self.mostBytes / 2 {
      left -= slots[dropped].item?.document.body?.bytes.count ?? 0
      dropped += 1
    }
    forget(through: slots[dropped - 1].seq)
  }

  /// Call it now and then. It forgets the changes that were here at the last call.
  mutating func age() {
    forget(through: exchange(&agedThrough, with: through))
  }

  private mutating func forget(through seq: Int) {
    let count = offset(after: seq)
    for offset in 0..<count { empty(offset) }
    slots.removeFirst(count)
    after = max(after, seq)
  }

  private mutating func empty(_ offset: Int) {
    guard let item = slots[offset].item else { return }
    slots[offset].item = nil
    latest[item.document.id] = nil
    bytes -= item.document.body?.bytes.count ?? 0
  }

  private func offset(after seq: Int) -> Int {
    var (low, high) = (0, slots.count)
    while low < high {
      let middle = (low + high) / 2
      if slots[middle].seq > seq { high = middle } else { low = middle + 1 }
    }
    return low
  }
}
