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
    var kept = self
    kept.removeAll { ($0.offset - middle).length > allowance + $0.signal.reach + 2 * $0.accuracy }
    return kept
  }

  private func median(_ value: (Element) -> Double) -> Double {
    var values = map(value)
    return values.select(rank: count / 2)
  }
}

extension Array where Element: Comparable {
  /// The element that sorting would put at `rank`, found by quickselect. Reorders the array.
  mutating func select(rank: Int) -> Element {
    var range = indices
    while true {
      let pivot = self[(range.lowerBound + range.upperBound) / 2]
      let below = gather(in: range) { $0 < pivot }
      if rank < below {
        range = range.lowerBound..<below
        continue
      }
      let through = gather(in: below..<range.upperBound) { $0 <= pivot }
      if rank < through { return pivot }
      range = through..<range.upperBound
    }
  }

  /// Moves the elements that pass to the front of `range`, and returns where they end.
  private mutating func gather(in range: Range<Int>, where passes: (Element) -> Bool) -> Int {
    var end = range.lowerBound
    for index in range {
      // Swapping every time leaves no branch to mispredict.
      let element = self[index]
      self[index] = self[end]
      self[end] = element
      end += passes(element) ? 1 : 0
    }
    return end
  }

  /// The indices, in order, of the `limit` greatest elements. The earlier of two equals wins.
  func indicesOfGreatest(_ limit: Int) -> [Int] {
    guard count > limit else { return [Int](indices) }
    var scratch = self
    let least = scratch.select(rank: count - limit)
    var ties = limit - count { $0 > least }
    var chosen: [Int] = []
    chosen.reserveCapacity(limit)
    for index in indices where self[index] >= least {
      if self[index] == least { ties -= 1 }
      if self[index] > least || ties >= 0 { chosen.append(index) }
    }
    return chosen
  }
}
