public import Foundation

/// Where a surveyor was, and when. It makes sightings of what their phone heard on the way.
///
/// Mark each turn and each stop: between two marks the surveyor is taken to walk straight and
/// steadily. A reading can be placed once the mark after it has been made.
public struct SurveyWalk: Sendable {
  /// Why the place of a reading is not known.
  public struct Omission: Error, Hashable, Sendable, CustomStringConvertible {
    /// When the reading was made, in words.
    public let description: String

    /// No mark comes before the reading.
    public static let tooEarly = Self(description: "before the first waypoint")
    /// No mark comes after it.
    public static let tooLate = Self(description: "after the last waypoint")
    /// The marks around it are on different floors.
    public static let changeOfFloor = Self(description: "between waypoints on different floors")
    /// They are further apart than `longestGap`.
    public static let gap = Self(description: "in a long gap between waypoints")
    /// Nobody walks from one to the other in that time, so one of them is wrong.
    public static let tooFast = Self(description: "between waypoints too far apart to have walked")
  }

  private struct Mark {
    let time: Date
    let floor: String
    let coordinate: Coordinate
    /// Kept if it was given, so that the sightings follow a change of the venue's origin.
    let meters: PlanPoint?
  }

  /// A brisk run, in metres a second.
  private static let greatestSpeed = 4.0
  /// How well people know their place on a plan, in metres.
  private static let accuracy = 2.0

  /// The venue that is surveyed.
  public let venue: Venue
  /// Marks that are further apart than this belong to separate walks.
  public var longestGap = Duration.seconds(60)
  /// In the order of their times.
  private var marks: [Mark] = []

  /// Starts a walk with no marks.
  public init(in venue: Venue) {
    self.venue = venue
  }

  /// Says that the surveyor was at a pixel of a floor's plan, counted from its top left.
  public mutating func mark(pixel: PlanPoint, floor: String, at time: Date = Date())
    throws(InvalidValue)
  {
    let coordinate = try venue.knownFloor(floor).coordinate(ofPixelOnPlan: pixel)
    try add(Mark(time: time, floor: floor, coordinate: coordinate, meters: nil))
  }

  /// Says that the surveyor was at a point in the venue's metres.
  public mutating func mark(meters: PlanPoint, floor: String, at time: Date = Date())
    throws(InvalidValue)
  {
    if !venue.floors.isEmpty { _ = try venue.knownFloor(floor) }
    try add(
      Mark(time: time, floor: floor, coordinate: venue.coordinate(of: meters), meters: meters))
  }

  /// A reading as a sighting at the place where the surveyor then was.
  public func sighting(of beacon: BeaconID, rssi: Int, mac: MACAddress? = nil, at time: Date)
    throws(Omission) -> Sighting
  {
    try placing(
      Sighting(beacon: beacon, coordinate: .nullIsland, rssi: rssi, observedAt: time, mac: mac),
      at: time)
  }

  package func placing(_ heard: Sighting, at time: Date) throws(Omission) -> Sighting {
    let next = marks.firstIndex(ofSuffixWhere: { $0.time >= time })
    guard next < marks.count else { throw .tooLate }
    let to = marks[next]
    guard next > 0 || to.time == time else { throw .tooEarly }
    let from = to.time == time ? to : marks[next - 1]
    if let omission = omission(from: from, to: to) { throw omission }
    let share =
      to.time == time ? 1 : time.timeIntervalSince(from.time) / to.time.timeIntervalSince(from.time)

    var sighting = heard
    (sighting.venue, sighting.floor, sighting.accuracy) = (venue.id, to.floor, Self.accuracy)
    sighting.coordinate = from.coordinate.moved(towards: to.coordinate, by: share)
    sighting.point = to.meters.flatMap {
      from.meters?.moved(towards: $0, by: share).rounded(toDecimals: 3)
    }
    return sighting
  }

  /// From the first mark to the last.
  package var span: ClosedRange<Date>? {
    marks.isEmpty ? nil : marks[0].time...marks[marks.count - 1].time
  }

  /// The stretches in which the surveyor kept to a floor and went on marking.
  package var legs: [(times: Range<Date>, meters: Double)] {
    zip(marks, marks.dropFirst())
      .filter { [nil, .tooFast].contains(omission(from: $0, to: $1)) }
      .map { ($0.time..<$1.time, $0.coordinate.meters(to: $1.coordinate)) }
  }

  private func omission(from: Mark, to: Mark) -> Omission? {
    let seconds = to.time.timeIntervalSince(from.time)
    if from.floor != to.floor { return .changeOfFloor }
    if seconds > longestGap / .seconds(1) { return .gap }
    let reach = Self.greatestSpeed * seconds + Self.accuracy
    return from.coordinate.meters(to: to.coordinate) > reach ? .tooFast : nil
  }

  private mutating func add(_ mark: Mark) throws(InvalidValue) {
    let next = marks.firstIndex(ofSuffixWhere: { $0.time >= mark.time })
    guard next < marks.count, marks[next].time == mark.time else {
      return marks.insert(mark, at: next)
    }
    guard marks[next].floor == mark.floor, marks[next].coordinate == mark.coordinate else {
      throw InvalidValue("another waypoint has the same time, and a different place")
    }
  }
}

extension Venue {
  package func knownFloor(_ name: String) throws(InvalidValue) -> Floor {
    if let floor = floor(name) { return floor }
    let names = floors.prefix(20).map(\.name.quoted).joined(separator: ", ")
    throw InvalidValue(
      "venue \(id.quoted) has no floor \(name.quoted)" + (floors.isEmpty ? "" : "; it has \(names)")
    )
  }
}

extension Venue.Floor {
  /// A pixel that someone points at is in the picture, unless they have another size of it.
  package func coordinate(ofPixelOnPlan pixel: PlanPoint) throws(InvalidValue) -> Coordinate {
    try plan?.checkHolds(pixel)
    return try coordinate(ofPixel: pixel)
  }
}

extension Venue.Plan {
  package func checkHolds(_ pixel: PlanPoint) throws(InvalidValue) {
    guard (0...width).contains(pixel.x), (0...height).contains(pixel.y) else {
      throw InvalidValue(
        "pixel \(JSONNumber(pixel.x)),\(JSONNumber(pixel.y)) is outside the plan, which is "
          + "\(Int(width)) by \(Int(height))")
    }
  }
}

extension PlanPoint {
  package func rounded(toDecimals count: Double) -> Self {
    let scale = pow(10, count)
    // Adding zero turns -0 into 0.
    return Self(x: (x * scale).rounded() / scale + 0, y: (y * scale).rounded() / scale + 0)
  }

  fileprivate func moved(towards end: Self, by share: Double) -> Self {
    Self(x: x + (end.x - x) * share, y: y + (end.y - y) * share)
  }
}

extension Coordinate {
  fileprivate func moved(towards end: Self, by share: Double) -> Self {
    guard let frame = try? Venue.Origin(self) else { return self }
    let offset = PlanPoint(x: 0, y: 0).moved(towards: frame.point(of: end), by: share)
    return (try? frame.coordinate(of: offset)) ?? self
  }
}

extension Array {
  /// The first index that passes a test which all later ones pass too, or else the count.
  package func firstIndex(ofSuffixWhere passes: (Element) -> Bool) -> Int {
    var (low, high) = (0, count)
    while low < high {
      let middle = (low + high) / 2
      if passes(self[middle]) { high = middle } else { low = middle + 1 }
    }
    return low
  }
}
