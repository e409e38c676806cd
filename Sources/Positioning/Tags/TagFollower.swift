/// One hearing of a tag, by a gateway or by a passing phone.
package struct TagReading: Sendable {
  /// The time since 1970.
  package var milliseconds: Int
  /// Nil for a phone.
  package var gateway: String?
  /// The listener's position, and the radius of a phone's fix in metres.
  package var longitude: Double
  package var latitude: Double
  package var accuracy: Double?
  package var storey: Storey
  /// In dBm. Zero and above mean unknown.
  package var rssi: Int?

  package init(
    milliseconds: Int, gateway: String?, longitude: Double, latitude: Double,
    accuracy: Double? = nil, storey: Storey = Storey(), rssi: Int?
  ) {
    self.milliseconds = milliseconds
    self.gateway = gateway
    self.longitude = longitude
    self.latitude = latitude
    self.accuracy = accuracy
    self.storey = storey
    self.rssi = rssi
  }
}

/// Where a tag is, as of its newest reading.
package struct TagFix: Hashable, Sendable {
  package var milliseconds: Int
  /// Degrees, to seven decimals.
  package var longitude: Double
  package var latitude: Double
  /// A rough radius in metres, to one decimal.
  package var accuracy: Double
  /// These three change only when noise cannot explain it, so near a border the position may lie
  /// outside the zone.
  package var storey: Storey
  package var zone: String?
  /// The one that hears it best, or nil if that is a phone.
  package var gateway: String?
}

/// Follows a beacon that moves, in a small state of bounded size.
package struct TagFollower: Hashable, Sendable {
  /// Names the zone that holds a position on a floor.
  package typealias Zones = (_ longitude: Double, _ latitude: Double, Storey) -> String?

  private static let mostListeners = 16
  /// Listeners farther than this from the best cannot be hearing the tag at the same time.
  private static let reachMeters = 150.0
  /// How many standard errors it takes to change the floor, zone or gateway.
  private static let certainty = 3.6

  package private(set) var fix: TagFix?
  private var listeners: [TagListener] = []
  /// The last position that lay in the zone, in degrees.
  private var anchor = Offset.zero

  package init() {}

  /// Takes readings in any order, and returns each fix at which the floor, the zone or the gateway
  /// changed. A reading that comes too late to matter is passed over.
  @discardableResult
  package mutating func add(_ readings: [TagReading], zones: Zones) -> [TagFix] {
    let sorted = readings.filter(\.isUsable).sorted {
      ($0.milliseconds, $0.gateway ?? "", $0.rssi ?? 0, $0.longitude, $0.latitude)
        < ($1.milliseconds, $1.gateway ?? "", $1.rssi ?? 0, $1.longitude, $1.latitude)
    }
    var changes: [TagFix] = []
    var (now, isDue) = (fix?.milliseconds ?? 0, false)
    for (index, reading) in sorted.enumerated() {
      if hear(reading, now: now) { (now, isDue) = (max(now, reading.milliseconds), true) }
      let next = index + 1 < sorted.count ? sorted[index + 1].milliseconds : .max
      guard isDue, next / 1000 != reading.milliseconds / 1000 else { continue }
      let (old, new) = (fix, settle(now: now, zones: zones))
      if (old?.storey, old?.zone, old?.gateway) != (new.storey, new.zone, new.gateway) {
        changes.append(new)
      }
      (fix, isDue) = (new, false)
    }
    return changes
  }

  private mutating func hear(_ reading: TagReading, now: Int) -> Bool {
    guard reading.milliseconds > now - TagListener.leastPatience else { return false }
    if let index = listeners.firstIndex(where: { $0.made(reading) }) {
      guard reading.milliseconds >= listeners[index].milliseconds else { return false }
      listeners[index].hear(reading)
    } else {
      listeners.append(TagListener(reading))
    }
    // However seldom they report, the tag has left those that are out of reach of this one.
    let plane = Plane(longitude: reading.longitude, latitude: reading.latitude)
    listeners.removeAll {
      reading.milliseconds - $0.milliseconds > TagListener.leastPatience
        && $0.offset(on: plane).length > Self.reachMeters + $0.accuracy + (reading.accuracy ?? 0)
    }
    let now = max(now, reading.milliseconds)
    if listeners.count > Self.mostListeners {
      listeners.sort { $0.rank(now: now) > $1.rank(now: now) }
      listeners.removeLast()
    }
    return true
  }

  private mutating func settle(now: Int, zones: Zones) -> TagFix {
    listeners.sort { $0.rank(now: now) > $1.rank(now: now) }
    let present = listeners.filter { $0.isPresent(now: now) }
    let best = present.first ?? listeners[0]
    let plane = Plane(longitude: best.degrees.x, latitude: best.degrees.y)
    let near =
      [best] + present.dropFirst().filter { $0.offset(on: plane).length <= Self.reachMeters }

    // A phone seldom knows its floor, and says nothing against a gateway that does.
    let placed = near.filter { $0.storey != Storey() }
    let storey = Self.choose(\.storey, among: placed, holding: fix?.storey) ?? Storey()
    let here = near.filter { $0.storey == storey || $0.storey == Storey() }
    let gateway = Self.choose(\.gateway, among: here, holding: fix.map(\.gateway)) ?? nil

    let crowd = Crowd(here, pace: .quick, plane: plane, now: now)
    let (longitude, latitude) = plane.position(at: crowd.center)
    var zone = zones(longitude, latitude, storey)
    if let fix, fix.storey == storey, fix.zone != zone {
      let home = plane.offset(longitude: anchor.x, latitude: anchor.y)
      func zoneAt(_ offset: Offset) -> String? {
        let (longitude, latitude) = plane.position(at: offset)
        return zones(longitude, latitude, storey)
      }
      let hasLeft = Pace.deciding.contains { pace in
        let crowd = Crowd(here, pace: pace, plane: plane, now: now)
        // Part of the way too, or a narrow zone could be overshot.
        return zoneAt(crowd.center) == zone
          && [0.25, 0.5, 0.75, 1].allSatisfy {
            zoneAt(crowd.center(leaningTo: home, by: $0 * Self.certainty)) != fix.zone
          }
      }
      if hasLeft { anchor = Offset(longitude, latitude) } else { zone = fix.zone }
    } else {
      anchor = Offset(longitude, latitude)
    }
    return TagFix(
      milliseconds: now, longitude: longitude, latitude: latitude,
      accuracy: crowd.radius.rounded(per: 10), storey: storey, zone: zone, gateway: gateway)
  }

  /// The first listener's value, if it is clearly louder than all that have the held one.
  private static func choose<Value: Equatable>(
    _ value: (TagListener) -> Value, among listeners: [TagListener], holding held: Value?
  ) -> Value? {
    guard let first = listeners.first else { return nil }
    let holders = listeners.filter { value($0) == held }
    let isClear = Pace.deciding.contains { pace in
      holders.allSatisfy { holder in
        let (new, old) = (first[pace], holder[pace])
        return new.mean - old.mean > certainty * (new.variance + old.variance).squareRoot()
      }
    }
    return isClear ? value(first) : held
  }
}

extension TagReading {
  fileprivate var isUsable: Bool {
    abs(longitude) <= 180 && abs(latitude) <= 90 && (longitude != 0 || latitude != 0)
      && (0...100).contains(accuracy ?? 0) && (0..<1 << 48).contains(milliseconds)
  }
}

// MARK: - Stored form

// A version, and unless it is empty the fix, the anchor and the listeners.
extension TagFollower {
  private static let version: UInt8 = 1

  package var bytes: [UInt8] {
    var bytes = [Self.version]
    guard let fix else { return bytes }
    func add(_ texts: String?..., times: Int..., numbers: [Double]) {
      for text in texts { bytes.append(block: text.map { [1] + $0.utf8 } ?? []) }
      for time in times { bytes.append(varying: UInt64(time)) }
      for number in numbers { bytes.append(varying: number.bitPattern) }
    }
    add(
      fix.storey.venue, fix.storey.floor, fix.zone, fix.gateway, times: fix.milliseconds,
      numbers: [fix.longitude, fix.latitude, fix.accuracy, anchor.x, anchor.y])
    for one in listeners {
      add(
        one.gateway, one.storey.venue, one.storey.floor, times: one.milliseconds, one.interval,
        numbers: [one.degrees.x, one.degrees.y, one.accuracy]
          + one.levels.flatMap { [$0.mean, $0.weight, $0.squaredWeight] })
    }
    return bytes
  }

  package init(bytes: [UInt8]) throws {
    var reader = try ByteReader(bytes, holding: "state of a tag", version: Self.version)
    guard !reader.isAtEnd else { return }
    func text() throws -> String? {
      let block = try reader.block()
      return block.isEmpty ? nil : String(decoding: block.dropFirst(), as: UTF8.self)
    }
    func time() throws -> Int { try reader.integer(in: 0...1 << 48) }
    func degrees() throws -> Offset {
      Offset(try reader.number(in: -180...180), try reader.number(in: -90...90))
    }
    let (storey, zone, gateway) = try (Storey(venue: text(), floor: text()), text(), text())
    let (milliseconds, position) = try (time(), degrees())
    fix = TagFix(
      milliseconds: milliseconds, longitude: position.x, latitude: position.y,
      accuracy: try reader.number(in: 0...1e6), storey: storey, zone: zone, gateway: gateway)
    anchor = try degrees()
    while !reader.isAtEnd {
      try reader.require(listeners.count < Self.mostListeners, "it has too many listeners")
      var one = TagListener(gateway: try text())
      one.storey = try Storey(venue: text(), floor: text())
      (one.milliseconds, one.interval, one.degrees) = try (time(), time(), degrees())
      one.accuracy = try reader.number(in: 0...100)
      one.levels = try Pace.allCases.map { _ in
        try TagListener.Level(
          mean: reader.number(in: -129...0), weight: reader.number(in: 1...1e15),
          squaredWeight: reader.number(in: 1...1e15))
      }
      listeners.append(one)
    }
  }
}
