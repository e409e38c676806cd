import Foundation

/// Chooses the samples to keep: the union of a few short lists.
///
/// Under every rule, a sample that has missed the list can never make it when more arrive. That is
/// why dropping it early changes nothing, and a new rule must have the same property.
enum Retention {
  static let capacity =
    lasting + recent + latest * perDate + periods * perPeriod + 4 * devices
    + Clue.address.followed + Clue.area.followed

  /// The best of all time, which place a beacon that stays put.
  private static let lasting = 32
  /// The best of the last days, which place a beacon that was moved.
  private static let recent = 18
  /// The last slots however faint, which notice a move at once.
  private static let latest = 4
  /// A slot that may stand for a whole day counts with its best few.
  private static let perDate = 3
  /// The first slots of the last periods heard, which remember where it was a month ago.
  private static let (periods, perPeriod) = (5, 5)
  /// The first and last two hearings of some MAC addresses, which show if they were on air together.
  private static let devices = 5

  /// Takes and gives sorted, distinct samples.
  static func keep(from samples: [Sample]) -> [Sample] {
    guard samples.count > lasting else { return samples }
    var isKept = [Bool](repeating: false, count: samples.count)
    let merits = merits(of: samples)
    for index in best(lasting, of: samples, merits: merits, dailyBonus: 1) { isKept[index] = true }
    for index in best(recent, of: samples, merits: merits, dailyBonus: 600) { isKept[index] = true }
    markHistory(samples, &isKept)
    markDevices(samples, &isKept)
    for clue in Clue.allCases {
      for last in clue.lastHearings(in: samples) { isKept[last.index] = true }
    }

    var kept: [Sample] = []
    kept.reserveCapacity(capacity)
    for index in samples.indices where isKept[index] { kept.append(samples[index]) }
    return kept
  }

  /// The indices of the samples to place a beacon by.
  static func best(of samples: [Sample]) -> [Int] {
    guard samples.count > lasting else { return Array(samples.indices) }
    return best(lasting, of: samples, merits: merits(of: samples), dailyBonus: 1)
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
    for index in samples.indices {
      let rival = index - (samples[index].mayBeDate ? perDate : 1)
      if rival < 0 || samples[rival].slot != samples[index].slot { leaders.append(index) }
    }
    var (slot, slots) = (-1, 0)
    for index in leaders.reversed() {
      if samples[index].slot != slot { (slot, slots) = (samples[index].slot, slots + 1) }
      guard slots <= latest else { break }
      isKept[index] = true
    }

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
    func key(_ sample: Sample) -> Int { Int(sample.device) - (sample.day / 30) << 32 }
    var followed: [Int] = []
    for sample in samples.reversed() where sample.device != 0 {
      let position = followed.firstIndex { $0 >= key(sample) } ?? followed.count
      guard position < devices, !followed.contains(key(sample)) else { continue }
      followed.insert(key(sample), at: position)
      if followed.count > devices { followed.removeLast() }
    }
    for device in followed {
      let hearings = samples.indices.filter {
        samples[$0].device != 0 && key(samples[$0]) == device
      }
      .sorted { (samples[$0].milliseconds, $0) < (samples[$1].milliseconds, $1) }
      for index in hearings.prefix(2) + hearings.suffix(2) { isKept[index] = true }
    }
  }
}
