import Foundation

/// Chooses the samples to keep: the union of five short lists.
///
/// Under every rule, a sample that has missed the list can never make it when more arrive. That is
/// why dropping it early changes nothing, and a new rule must have the same property.
enum Retention {
  static let capacity = lasting + recent + latest + periods * perPeriod + 2 * devices

  /// The best of all time, which place a beacon that stays put.
  private static let lasting = 32
  /// The best of the last days, which place a beacon that was moved.
  private static let recent = 18
  /// The last slots however faint, which notice a move at once.
  private static let latest = 4
  /// The first slots of the last periods heard, which remember where it was a month ago.
  private static let (periods, perPeriod) = (5, 3)
  /// The first and last hearing of some MAC addresses, which show if they were on air together.
  private static let devices = 5

  /// Takes and gives sorted, distinct samples.
  static func keep(from samples: [Sample]) -> [Sample] {
    var isKept = [Bool](repeating: false, count: samples.count)
    let merits = merits(of: samples)
    for index in best(lasting, of: samples, merits: merits, dailyBonus: 1) { isKept[index] = true }
    for index in best(recent, of: samples, merits: merits, dailyBonus: 600) { isKept[index] = true }
    markHistory(samples, &isKept)
    markDevices(samples, &isKept)

    var kept: [Sample] = []
    kept.reserveCapacity(capacity)
    for index in samples.indices where isKept[index] { kept.append(samples[index]) }
    return kept
  }

  /// The indices of the samples to place a beacon by.
  static func best(of samples: [Sample]) -> [Int] {
    best(lasting, of: samples, merits: merits(of: samples), dailyBonus: 1)
  }

  /// `dailyBonus` is what being a day newer is worth, in hundredths of a decibel.
  private static func best(
    _ limit: Int, of samples: [Sample], merits: [Int], dailyBonus: Int
  ) -> [Int] {
    samples.indices.map { merits[$0] * Sample.slotsPerDay + samples[$0].slot * dailyBonus }
      .indicesOfGreatest(limit)
  }

  /// Quality, less a handicap for each better sample in the slot. The lists thus spread over
  /// time when they can, and still fill up when all readings carry one time.
  private static func merits(of samples: [Sample]) -> [Int] {
    let handicaps = handicaps
    var rank = 0
    return samples.indices.map { index in
      rank = index > 0 && samples[index - 1].slot == samples[index].slot ? rank + 1 : 0
      return Int(samples[index].quality) - handicaps[min(rank, lasting)]
    }
  }

  private static let handicaps = (0...lasting).map { Int((300 * log2(Double($0 + 1))).rounded()) }

  private static func markHistory(_ samples: [Sample], _ isKept: inout [Bool]) {
    var leaders: [Int] = []
    leaders.reserveCapacity(samples.count)
    for index in samples.indices where index == 0 || samples[index - 1].slot != samples[index].slot
    {
      leaders.append(index)
    }
    for index in leaders.suffix(latest) { isKept[index] = true }

    func period(_ index: Int) -> Int { samples[index].slot / (10 * Sample.slotsPerDay) }
    var earlier = leaders[...]
    for _ in 0..<periods {
      guard let last = earlier.last.map(period) else { return }
      let start = earlier.lastIndex { period($0) != last }.map { $0 + 1 } ?? 0
      for index in earlier[start...].prefix(perPeriod) { isKept[index] = true }
      earlier = earlier[..<start]
    }
  }

  /// Follows the addresses with the lowest hashes in the latest 30-day period, then the one before.
  private static func markDevices(_ samples: [Sample], _ isKept: inout [Bool]) {
    var followed: [(key: Int, first: Int, last: Int)] = []
    for index in samples.indices.reversed() where samples[index].device != 0 {
      let time = samples[index].milliseconds
      let key = Int(samples[index].device) - (samples[index].slot / (30 * Sample.slotsPerDay)) << 32
      let position = followed.firstIndex { $0.key >= key } ?? followed.count
      if position < followed.count, followed[position].key == key {
        if time <= samples[followed[position].first].milliseconds {
          followed[position].first = index
        }
        if time >= samples[followed[position].last].milliseconds { followed[position].last = index }
      } else if position < devices {
        followed.insert((key, index, index), at: position)
        if followed.count > devices { followed.removeLast() }
      }
    }
    for device in followed { (isKept[device.first], isKept[device.last]) = (true, true) }
  }
}
