/// A point that is within radio range of the thing sought: a listener's fix when placing a beacon,
/// and a beacon when placing a phone.
protocol Mark {
  var offset: Offset { get }
  /// The radius of the point's own error, in metres.
  var accuracy: Double { get }
  var signal: Signal { get }
  var weight: Double { get }
}

extension Array where Element: Mark {
  var center: Offset {
    Offset(weightedMean { $0.offset.x }, weightedMean { $0.offset.y })
  }

  func weightedMean(of value: (Element) -> Double) -> Double {
    var (sum, weights) = (0.0, 0.0)
    for mark in self {
      sum += mark.weight * value(mark)
      weights += mark.weight
    }
    return sum / weights
  }

  /// Leaves out marks too far from the majority for both to be in range of one thing.
  ///
  /// Faint marks reach far, so a crowd of them never outvotes a few strong ones close by.
  func withoutStrays() -> [Element] {
    guard count > 2 else { return self }
    let middle = Offset(median { $0.offset.x }, median { $0.offset.y })
    let allowance = median { 2 * ($0.offset - middle).length + $0.signal.reach }
    return filter { ($0.offset - middle).length <= allowance + $0.signal.reach + 2 * $0.accuracy }
  }

  private func median(_ value: (Element) -> Double) -> Double {
    var values = map(value)
    return values.select(rank: count / 2)
  }
}
