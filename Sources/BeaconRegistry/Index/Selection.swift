import BeaconContract
import Foundation
import SpatialIndex

/// The beacons that meet a filter, and the cheapest way to reach them: by id, in the stretches that
/// the sieve names, or by place. Either passes by the nodes whose traits rule them out.
///
/// Where it cannot know which is cheaper, it tries one for as long as the other would take.
struct Selection {
  private let index: Index
  private let filter: BeaconFilter
  private let scan: Scan
  private let test: Traits.Test
  private let needle: Needle
  private let ids: ClosedRange<BeaconID>

  init(_ filter: BeaconFilter, in index: Index, scan: Scan) {
    (self.index, self.filter, self.scan) = (index, filter, scan)
    (test, needle) = (Traits.Test(filter), Needle(filter))
    ids =
      filter.uuid.map { uuid in
        let first = BeaconID(uuid: uuid, major: filter.major ?? 0, minor: 0)
        return first...BeaconID(uuid: uuid, major: filter.major ?? .max, minor: .max)
      } ?? BeaconID.least...BeaconID.greatest
  }

  private var tree: PointTree<BeaconEntry> {
    filter.status == .retired ? index.retiredBeacons : index.beacons
  }

  /// In order of id.
  func first(_ limit: Int, after: BeaconID? = nil) -> [BeaconEntry] {
    let inBox = filter.box.map { _ in self.inBox }
    // Sorting a box costs its size; walking the ids costs the page's size over the box's share.
    if inBox.map({ $0 / max(limit, 1) > index.beaconsByID.count / max($0, 1) }) ?? true {
      var found: [BeaconEntry] = []
      let isDone = forEachByID(after: after, reading: inBox ?? .max) {
        found.append($0)
        return found.count < limit
      }
      if isDone { return found }
    }
    var found = Least<BeaconID, BeaconEntry>(limit)
    forEachByPlace { entry in
      guard after.map({ $0 < entry.id }) ?? true, found.add(entry, by: entry.id) else { return }
      entry.borrowedRow.prefetch()
    }
    return found.sorted()
  }

  func count() -> Int {
    var count = 0
    if filter.box != nil, candidates(ifFewerThan: inBox) == nil {
      forEachByPlace(takingWhole: { count += $0 }, { _ in count += 1 })
    } else {
      forEachByID(takingWhole: filter.box == nil ? { count += $0 } : nil) { _ in
        count += 1
        return true
      }
    }
    return count
  }

  func nearest(_ limit: Int, in vicinity: Vicinity, after: BeaconQuery.Cursor?) -> [Match] {
    let (origin, radius) = (Point(vicinity.center), vicinity.meters ?? .infinity)
    func isPast(_ entry: BeaconEntry, _ meters: Double) -> Bool {
      after.map { ($0.meters ?? 0, $0.id) < (meters, entry.id) } ?? true
    }
    let fleet = filter.uuid.map { _ in PlaceTraits.fingerprint(ofFleet: ids.lowerBound) }
    func walk(reading budget: Int) -> [Match]? {
      var (found, left) = ([Match](), budget)
      tree.forEachNearest(to: origin, in: filter.box?.pieces, within: radius) { marks in
        guard left >= 0, test.share(of: marks.traits) != .noneOfThem,
          fleet.flatMap({ marks.fleets?.contains($0) }) ?? true
        else { return false }
        left -= Self.nodeCost
        return scan.step(Self.nodeCost)
      } _: { entry, meters in
        left -= 1
        guard left >= 0, let passes = passes(entry) else { return false }
        if passes, isPast(entry, meters) { found.append(Match(entry: entry, meters: meters)) }
        return found.count < limit
      }
      return left >= 0 ? found : nil
    }
    // Most are answered before it is worth asking the sieve.
    if isNarrowed, let found = walk(reading: limit + 16 * Self.nodeCost) { return found }
    if let found = walk(reading: candidates(ifFewerThan: tree.count) ?? .max) { return found }

    var found = Least<Match, Match>(limit)
    forEachByID { entry in
      if let meters = entry.point.map(origin.meters(to:)), meters <= radius, isPast(entry, meters) {
        let match = Match(entry: entry, meters: meters)
        found.add(match, by: match)
      }
      return true
    }
    return found.sorted()
  }

  /// With how many in each need a visit, given a time.
  func clusters(in box: Box, level: Int, silentSince: Date?) -> [(Cluster<BeaconEntry>, Int?)] {
    var tree = tree
    // Sorting them into a tree costs several times as much as reading them, and cannot give way.
    if candidates(ifFewerThan: min(tree.count(in: box) / 4, 50_000)) != nil {
      var found: [(Point, BeaconEntry)] = []
      forEachByID { entry in
        if let point = entry.point { found.append((point, entry)) }
        return scan.step()
      }
      tree = PointTree(found)
    }
    let all = clusters(of: tree, in: box, level: level)
    guard let silentSince else { return all.map { ($0, nil) } }
    var troubled = filter
    troubled.needsVisitSince = min(silentSince, filter.needsVisitSince ?? silentSince)
    let due = Selection(troubled, in: index, scan: scan).clusters(of: tree, in: box, level: level)
    let counts = Dictionary(due.map { ($0.cell, $0.count) }, uniquingKeysWith: +)
    return all.map { ($0, counts[$0.cell] ?? 0) }
  }

  private func clusters(of tree: PointTree<BeaconEntry>, in box: Box, level: Int)
    -> [Cluster<BeaconEntry>]
  {
    tree.clusters(in: box, level: level, share: { test.share(of: $0.traits) }, where: passes)
  }

  // MARK: Walking

  /// Of opening a node on the way to the nearest, in beacons read.
  private static let nodeCost = 8

  private var isNarrowed: Bool { filter.uuid != nil || !needle.isEmpty }
  private var inBox: Int { filter.box?.pieces.reduce(0) { $0 + tree.count(in: $1) } ?? tree.count }

  /// Nil once the scan must end.
  private func passes(_ entry: BeaconEntry) -> Bool? {
    guard scan.step(1 + entry.byteCount / 512) else { return nil }
    return test.isWhole
      ? test.passes(entry) && filter.box.map { entry.coordinate.map($0.contains) == true } ?? true
      : filter.matches(entry)
  }

  /// About how many beacons a walk by id would read.
  private func candidates(ifFewerThan most: Int) -> Int? {
    guard isNarrowed, most > 2 * Sieve.stretchSize else { return nil }
    var count = 0
    index.sieve.forEachStretch(among: ids, passing: needle) { _, _ in
      count += Sieve.stretchSize
      return count < most
    }
    return count < most ? count : nil
  }

  /// Until `body` returns false. False if it gave up instead, having read as many as it may.
  @discardableResult
  private func forEachByID(
    after: BeaconID? = nil, reading budget: Int = .max, takingWhole: ((Int) -> Void)? = nil,
    _ body: (BeaconEntry) -> Bool
  ) -> Bool {
    let lowest = max(ids.lowerBound, after ?? .least)
    guard lowest <= ids.upperBound else { return true }
    var (left, goesOn) = (budget, true)
    func walk(from start: BeaconID, to end: BeaconID?) -> Bool {
      index.beaconsByID.forEach { entry in
        entry.id >= max(start, lowest) && entry.id != after
      } opening: { traits, count in
        opens(traits, holding: count, takingWhole)
      } _: { entry in
        guard entry.id <= ids.upperBound, end.map({ entry.id < $0 }) ?? true else { return false }
        left -= 1
        goesOn = left >= 0 && passes(entry).map { !$0 || body(entry) } ?? false
        return goesOn
      }
      return goesOn
    }
    if needle.isEmpty {
      _ = walk(from: lowest, to: nil)
    } else {
      index.sieve.forEachStretch(among: lowest...ids.upperBound, passing: needle, walk)
    }
    return left >= 0
  }

  private func forEachByPlace(takingWhole: ((Int) -> Void)? = nil, _ body: (BeaconEntry) -> Void) {
    for piece in filter.box?.pieces ?? [] {
      tree.forEach(in: piece) { marks, count in
        opens(marks.traits, holding: count, takingWhole)
      } _: { entry in
        guard let passes = passes(entry) else { return false }
        if passes { body(entry) }
        return true
      }
    }
  }

  private func opens(_ traits: Traits, holding count: Int, _ takeWhole: ((Int) -> Void)?) -> Bool {
    let share = test.share(of: traits)
    guard share == .all, let takeWhole else { return share != .noneOfThem }
    takeWhole(count)
    return false
  }
}

/// Keeps the least few of many values, without holding or sorting them all.
private struct Least<Key: Comparable, Value> {
  private let limit: Int
  private var values: [Value] = []
  /// Apart from the values, so that sorting neither reads nor retains those.
  private var keys: [(key: Key, index: Int)] = []
  /// Nothing above it can be among the least.
  private var bar: Key?

  init(_ limit: Int) {
    self.limit = limit
  }

  /// False if it is ruled out already.
  @discardableResult
  mutating func add(_ value: Value, by key: Key) -> Bool {
    guard bar.map({ key < $0 }) ?? true else { return false }
    keys.append((key, values.count))
    values.append(value)
    if values.count / 2 > limit {
      values = sorted()
      keys = values.indices.map { (keys[$0].key, $0) }
      bar = keys.last?.key
    }
    return true
  }

  mutating func sorted() -> [Value] {
    keys.sort { $0.key < $1.key }
    return keys.prefix(limit).map { values[$0.index] }
  }
}
