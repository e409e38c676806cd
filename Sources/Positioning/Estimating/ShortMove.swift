/// Finds a move within one place: a time that parts the samples into two groups, too far apart to
/// have heard a beacon on one spot.
enum ShortMove {
  private static let leastMeters = 20.0
  /// A phone can be wrong in the same way for a whole visit, so the new spot must outlast one.
  private static let leastSlots = Sample.slotsPerDay

  /// The index of the first sample after the move, if there was one.
  static func start(in haunt: Haunt) -> Int? {
    let samples = haunt.samples
    let latestStart = samples[samples.count - 1].slot - leastSlots
    guard samples[0].slot < latestStart else { return nil }
    let singles = samples.map { Moments($0, at: haunt.plane.offset(of: $0)) }
    let whole = singles.reduce(Moments(), +)

    var running = Moments()
    var best: (index: Int, before: Moments, contrast: Double)?
    for index in 1..<samples.count {
      running = running + singles[index - 1]
      let (before, after) = (running, whole - running)
      let squaredMeters = (before.mean - after.mean).squaredLength
      guard samples[index - 1].slot < samples[index].slot,
        squaredMeters > leastMeters * leastMeters
      else { continue }
      let contrast = squaredMeters * before.weight * after.weight
      if contrast > best?.contrast ?? 0 { best = (index, before, contrast) }
    }

    guard let (index, before, _) = best, samples[index].slot <= latestStart else { return nil }
    let after = whole - before
    let meters = (before.mean - after.mean).length
    let (earlier, later) = (samples[..<index].hearings, samples[index...].hearings)
    // One strong wild fix can drag a mean to where nothing else was heard.
    guard haunt.confirms(before.mean, by: earlier), haunt.confirms(after.mean, by: later) else {
      return nil
    }
    let hearings = min(earlier.count, later.count)
    // The fainter side sets the doubt for both, since the beacon's power is unknown, and the
    // fewer the hearings, the wider the gap must be.
    let doubt = 2 * max(before.doubt, after.doubt) * (1 + 3 / Double(hearings))
    return meters > max(doubt, 2 * after.spread + before.spread) ? index : nil
  }

  /// Weighted sums over samples, in which the closest and surest count most.
  fileprivate struct Moments {
    var weight = 0.0
    var offsets = Offset.zero
    var squares = 0.0
    var doubts = 0.0

    var mean: Offset { offsets / weight }
    var spread: Double { max(squares / weight - mean.squaredLength, 0).squareRoot() }
    /// How far from the mean the beacon may be.
    var doubt: Double { doubts / weight }

    static func + (a: Moments, b: Moments) -> Moments {
      Moments(
        weight: a.weight + b.weight, offsets: a.offsets + b.offsets,
        squares: a.squares + b.squares, doubts: a.doubts + b.doubts)
    }

    static func - (a: Moments, b: Moments) -> Moments {
      a + Moments(weight: -b.weight, offsets: -b.offsets, squares: -b.squares, doubts: -b.doubts)
    }
  }
}

extension ShortMove.Moments {
  fileprivate init(_ sample: Sample, at offset: Offset) {
    let squaredDoubt = sample.accuracy * sample.accuracy + sample.signal.reach * sample.signal.reach
    let weight = 1 / (squaredDoubt + 9)
    self.init(
      weight: weight, offsets: offset * weight, squares: offset.squaredLength * weight,
      doubts: squaredDoubt.squareRoot() * weight)
  }
}
