/// Samples near enough to one another to come from one device.
struct Place {
  /// How many separate hearings rule out a wild fix.
  static let confirmingHearings = 3

  private static let radius = 250.0
  private static let link = 100.0

  let plane: Plane
  /// Sorted, and never empty.
  var samples: [Sample]

  /// Gathers sorted samples around the best one, then the rest around the best of those, and so on.
  static func all(in samples: [Sample]) -> [Place] {
    var places: [Place] = []
    var rest = samples
    while let best = rest.max(by: { $0.quality < $1.quality }) {
      let plane = Plane(longitude: best.longitude, latitude: best.latitude)
      let offsets = rest.map(plane.offset)
      let isMember = rest.indices.map { index in
        let meters = offsets[index].length
        // The links keep the rim from cutting a group in two, which would pass for twins.
        return meters <= radius + min(rest[index].signal.reach, radius)
          || meters <= radius + link
            && offsets.contains { $0.length <= radius && ($0 - offsets[index]).length <= link }
      }
      guard isMember.contains(false) else { return places + [Place(plane: plane, samples: rest)] }
      places.append(Place(plane: plane, samples: zip(rest, isMember).filter(\.1).map(\.0)))
      rest = zip(rest, isMember).filter { !$0.1 }.map(\.0)
    }
    return places
  }
}

extension Plane {
  func offset(of sample: Sample) -> Offset {
    offset(longitude: sample.longitude, latitude: sample.latitude)
  }
}

extension RandomAccessCollection<Sample> {
  /// The sorted samples that do not merely repeat the fix before them: one for each slot, and
  /// more where different positions carry the very same time, as in a file without times.
  var hearings: [Sample] {
    var previous: Sample?
    return filter { sample in
      defer { previous = sample }
      guard let previous, previous.slot == sample.slot else { return true }
      return previous.milliseconds == sample.milliseconds && !previous.hasPosition(of: sample)
    }
  }
}
