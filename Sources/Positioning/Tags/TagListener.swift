import Foundation

/// How quickly a smoothed signal forgets.
enum Pace: Int, CaseIterable {
  /// For the position.
  case quick
  /// For a clear move, and for a slight one.
  case steady, slow

  static let deciding = [Pace.steady, .slow]

  /// What is left of the past after that many seconds.
  func remainder(after seconds: Double) -> Double {
    switch self {
    case .quick: exp(-seconds / 2)
    case .steady: exp(-seconds / 3.5)
    // A tag that is seldom heard still needs several readings.
    case .slow: exp(-min(seconds, 4) / 30)
    }
  }
}

/// A gateway, or one spot where a phone stood.
struct TagListener: Hashable {
  static let leastPatience = 10_000
  private static let mostPatience = 180_000

  struct Level: Hashable {
    var mean = 0.0
    var weight = 0.0
    var squaredWeight = 0.0

    /// That of the mean, if a reading's noise is 6 dB.
    var variance: Double { 36 * squaredWeight / (weight * weight) }
  }

  var gateway: String?
  var degrees = Offset.zero
  var accuracy = 0.0
  var storey = Storey()
  var milliseconds = 0
  /// The usual time between its readings, or zero until there are two.
  var interval = 0
  var levels = Pace.allCases.map { _ in Level() }

  subscript(pace: Pace) -> Level { levels[pace.rawValue] }

  func offset(on plane: Plane) -> Offset { plane.offset(longitude: degrees.x, latitude: degrees.y) }

  func made(_ reading: TagReading) -> Bool {
    guard gateway == nil, reading.gateway == nil else { return gateway == reading.gateway }
    let plane = Plane(longitude: reading.longitude, latitude: reading.latitude)
    return storey == reading.storey && offset(on: plane).length < 3
  }

  mutating func hear(_ reading: TagReading) {
    let gap = reading.milliseconds - milliseconds
    let isNew = gap > Self.mostPatience
    if isNew {
      (levels, interval) = (Pace.allCases.map { _ in Level() }, 0)
    } else {
      interval = interval == 0 ? gap : (3 * interval + gap) / 4
    }
    for pace in Pace.allCases {
      var level = self[pace]
      let remainder = pace.remainder(after: Double(gap) / 1000)
      level.weight = level.weight * remainder + 1
      level.squaredWeight = level.squaredWeight * remainder * remainder + 1
      level.mean += (Double(Signal(reading.rssi).strength) - level.mean) / level.weight
      levels[pace.rawValue] = level
    }
    if isNew || gateway != nil { degrees = Offset(reading.longitude, reading.latitude) }
    accuracy = reading.accuracy ?? (gateway == nil ? 10 : 0)
    (storey, milliseconds) = (reading.storey, reading.milliseconds)
  }

  /// One that reports seldom is given longer before its silence counts.
  func isPresent(now: Int) -> Bool {
    now - milliseconds <= min(max(3 * interval, Self.leastPatience), Self.mostPatience)
  }

  /// Its say in the position, in decibels: less for a vague fix, and once it is overdue.
  func say(_ pace: Pace, now: Int) -> Double {
    let overdue = max(now - milliseconds - max(2 * interval, 2000), 0)
    return self[pace].mean - 10 * log10(1 + accuracy * accuracy / 100) - Double(overdue) / 1000
  }

  func rank(now: Int) -> Double { say(.quick, now: now) }
}

extension TagListener {
  init(_ reading: TagReading) {
    (gateway, milliseconds) = (reading.gateway, reading.milliseconds - Self.mostPatience - 1)
    hear(reading)
  }
}

/// Listeners weighed by the power that they receive.
struct Crowd {
  private struct Member: Mark {
    let offset: Offset
    let accuracy: Double
    let signal: Signal
    let deviation: Double
    var weight: Double
  }

  private let members: [Member]
  let center: Offset

  init(_ listeners: [TagListener], pace: Pace, plane: Plane, now: Int) {
    members = listeners.map {
      Member(
        offset: $0.offset(on: plane), accuracy: $0.accuracy, signal: Signal(Int($0[pace].mean)),
        deviation: $0[pace].variance.squareRoot(), weight: pow(10, $0.say(pace, now: now) / 10))
    }
    center = members.center
  }

  var radius: Double {
    let doubt = members.weightedMean {
      ($0.offset - center).squaredLength + $0.accuracy * $0.accuracy
    }
    let range = members.map(\.signal.range).min() ?? 0
    return (1 + doubt + range * range).squareRoot()
  }

  /// The centre if noise of that many standard errors had all pulled towards `home`.
  func center(leaningTo home: Offset, by errors: Double) -> Offset {
    let pulls = members.map {
      $0.weight * $0.deviation * (($0.offset - center) * (home - center)).sum()
    }
    let length = pulls.reduce(0) { $0 + $1 * $1 }.squareRoot()
    guard length > 0 else { return center }
    var leaning = members
    for index in members.indices {
      leaning[index].weight *= pow(
        10, errors * members[index].deviation * pulls[index] / length / 10)
    }
    return leaning.center
  }
}
