import BeaconContract
import Foundation

/// Sends a tag each second while its signals change, and twice a minute while it rests.
///
/// At rest, the newest seconds are held back. When the tag stirs they are all sent, so the registry
/// sees the move as soon as if nothing had been thinned.
struct TagWatch {
  private static let mostGateways = 32
  /// A gateway this much weaker than the loudest, in dB, may come and go without meaning a move.
  private static let faintness = 6.0

  private var links: [String: Link] = [:]

  var count: Int { links.count }
  var isFull: Bool { links.count >= Self.mostGateways }

  func knows(_ gateway: String) -> Bool { links[gateway] != nil }

  mutating func hear(_ sighting: Sighting, by gateway: String, now: Double) -> [Sighting] {
    var due: [Sighting] = []
    if let last = links[gateway]?.time, abs(sighting.time - last) > Link.silentSeconds {
      due = end(gateway)
    }
    let isNew = links[gateway] == nil
    var link =
      links.removeValue(forKey: gateway)
      ?? Link(stirredAt: links.values.map(\.stirredAt).max() ?? 0)
    let isNews = isNew || sighting.time.rounded(.down) > link.time
    if isNews { due += link.add(sighting, now: now) }
    links[gateway] = link
    if isNews, isNew ? isLoud(link) : link.hasChanged { due += stir() }
    return due
  }

  mutating func expire(now: Double) -> [Sighting] {
    links.filter { now - $1.arrival > Link.silentSeconds }.keys.flatMap { end($0) }
  }

  private mutating func end(_ gateway: String) -> [Sighting] {
    guard var link = links.removeValue(forKey: gateway) else { return [] }
    return link.stir() + (isLoud(link) ? stir() : [])
  }

  private func isLoud(_ link: Link) -> Bool {
    links.values.allSatisfy { link.level > $0.level - Self.faintness }
  }

  private mutating func stir() -> [Sighting] {
    links.values.indices.flatMap { links.values[$0].stir() }
  }
}

/// What one gateway hears of a tag, at most once a second.
private struct Link {
  static let silentSeconds = 7.0
  /// The registry passes over a reading that is 10 s older than its newest.
  private static let heldSeconds = 9.0
  private static let movingSeconds = 15.0
  private static let restingSeconds = 30.0
  /// How many standard errors, and at least how many dB, make a change.
  private static let certainty = 4.0
  private static let leastChange = 4.0

  private(set) var stirredAt: Double
  private(set) var arrival = 0.0
  private var recent: [Sighting] = []
  private var sentThrough = -Double.infinity
  /// The signal between the last stir and the recent seconds.
  private var usual = (mean: 0.0, count: 0.0)
  /// The variance of one reading.
  private var noise = 36.0

  init(stirredAt: Double) {
    self.stirredAt = stirredAt
  }

  var time: Double { recent.last?.time ?? -.infinity }
  var level: Double { recent[...].level }

  var hasChanged: Bool {
    guard usual.count >= 3 else { return false }
    return [recent.suffix(4), recent[...]].contains { window in
      let error = (noise * (1 / Double(window.count) + 1 / usual.count)).squareRoot()
      return abs(window.level - usual.mean) > max(Self.certainty * error, Self.leastChange)
    }
  }

  mutating func add(_ sighting: Sighting, now: Double) -> [Sighting] {
    if let last = recent.last { noise += (pow(sighting.level - last.level, 2) / 2 - noise) / 60 }
    recent.append(sighting)
    arrival = now
    var due: [Sighting] = []
    while time - recent[0].time >= Self.heldSeconds {
      let (interval, mean) = (interval, level)
      var oldest = recent.removeFirst()
      if oldest.time > stirredAt {
        usual.count = min(usual.count + 1, 60)
        usual.mean += (oldest.level - usual.mean) / usual.count
      }
      guard oldest.time - sentThrough >= interval else { continue }
      // It stands for the readings that are left out, so it has their mean.
      if oldest.rssi ?? 0 < 0 { oldest.rssi = Int(mean.rounded()) }
      due.append(oldest)
      sentThrough = oldest.time
    }
    return time - stirredAt < Self.movingSeconds ? due + takeUnsent() : due
  }

  mutating func stir() -> [Sighting] {
    (stirredAt, usual) = (time, (0, 0))
    return takeUnsent()
  }

  /// The registry expects a gateway at its recent pace, and doubts one that is late. So the pace
  /// slows by degrees, and only as far as the held readings could bring it back.
  private var interval: Double {
    let slowed = (recent[0].time - stirredAt - Self.movingSeconds) / 5
    return max(0.5, min(slowed, 3 * Double(recent.count), Self.restingSeconds))
  }

  private mutating func takeUnsent() -> [Sighting] {
    defer { sentThrough = time }
    return recent.filter { $0.time > sentThrough }
  }
}

extension Sighting {
  /// The signal in dBm, taken as faint where it is unknown.
  fileprivate var level: Double { rssi.flatMap { $0 < 0 ? Double($0) : nil } ?? -100 }
}

extension ArraySlice<Sighting> {
  fileprivate var level: Double { reduce(0) { $0 + $1.level } / Double(count) }
}
