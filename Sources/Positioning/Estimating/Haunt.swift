/// A place where a beacon is heard: samples near enough to one another to come from one device.
struct Haunt {
  /// How many separate hearings rule out a wild fix.
  static let confirmingHearings = 3
  /// What an honest fix may be out by, beyond what it admits.
  static let fixError = 25.0

  private static let radius = 250.0
  private static let link = 100.0

  let plane: Plane
  /// Sorted, and never empty.
  var samples: [Sample]

  /// Gathers sorted samples around the best one, then the rest around the best of those, and so on.
  static func all(in samples: [Sample]) -> [Haunt] {
    var haunts: [Haunt] = []
    var rest = samples
    while let best = rest.max(by: { $0.quality < $1.quality }) {
      let plane = Plane(longitude: best.longitude, latitude: best.latitude)
      let isCompact = rest.allSatisfy { plane.offset(of: $0).length <= radius }
      let isMember = isCompact ? [] : membership(of: rest, around: plane)
      guard isMember.contains(false) else { return haunts + [Haunt(plane: plane, samples: rest)] }
      haunts.append(Haunt(plane: plane, samples: zip(rest, isMember).filter(\.1).map(\.0)))
      rest = zip(rest, isMember).filter { !$0.1 }.map(\.0)
    }
    return haunts
  }

  /// The links keep the rim from cutting a group in two, which would pass for twins.
  private static func membership(of samples: [Sample], around plane: Plane) -> [Bool] {
    let offsets = samples.map(plane.offset)
    let core = offsets.filter { $0.length <= radius }
    func links(_ offset: Offset, to group: [Offset]) -> Bool {
      group.contains { ($0 - offset).length <= link }
    }
    let isNear = offsets.map { $0.length <= radius || links($0, to: core) }
    let isInReach = zip(samples, offsets).map { $1.length <= radius + min($0.signal.reach, radius) }
    let outside = offsets.indices.filter { !isNear[$0] && !isInReach[$0] }.map { offsets[$0] }
    return offsets.indices.map { isNear[$0] || isInReach[$0] && !links(offsets[$0], to: outside) }
  }

  /// Whether enough of the hearings could be of a beacon on that spot.
  func confirms(_ spot: Offset, by hearings: [Sample]) -> Bool {
    let agreeing = hearings.count {
      (plane.offset(of: $0) - spot).length <= Self.fixError + 2 * $0.accuracy + $0.signal.reach
    }
    return agreeing >= Self.confirmingHearings
  }

  /// Wild fixes that happen to fall in one place are still scattered within it.
  func isConfirmed(by hearings: [Sample]) -> Bool {
    hearings.contains { confirms(plane.offset(of: $0), by: hearings) }
  }
}

extension Plane {
  func offset(of sample: Sample) -> Offset {
    offset(longitude: sample.longitude, latitude: sample.latitude)
  }
}

extension RandomAccessCollection<Sample> {
  /// The sorted samples that do not merely repeat the fix before them: one for each slot, and
  /// more where the time cannot tell them apart: different positions at the very same time, as in
  /// a file without times, and any that carry only a date.
  var hearings: [Sample] {
    var previous: Sample?
    var hearings: [Sample] = []
    hearings.reserveCapacity(count)
    for sample in self {
      if let previous = exchange(&previous, with: sample), previous.slot == sample.slot {
        guard previous.milliseconds == sample.milliseconds,
          sample.mayBeDate || !previous.hasPosition(of: sample)
        else { continue }
      }
      hearings.append(sample)
    }
    return hearings
  }
}
