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
