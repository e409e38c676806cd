/// The few readings of a beacon that are worth keeping to place it.
///
/// Its size is bounded, and it depends only on the set of readings added: not on their order,
/// their batching or their repetition, and not on the clock.
package struct Evidence: Hashable, Sendable {
  /// Sorted and distinct.
  private(set) var samples: [Sample]

  package init() {
    samples = []
  }

  /// Nil unless the samples are sorted, distinct and few enough.
  init?(samples: [Sample]) {
    guard samples.count <= Retention.capacity,
      samples.indices.dropFirst().allSatisfy({ samples[$0 - 1] < samples[$0] })
    else { return nil }
    self.samples = samples
  }

  /// Takes readings into account. Those at 0/0, off the globe or worse than 100 m are ignored.
  package mutating func add(_ readings: [Reading]) {
    var merged: [Sample] = []
    merged.reserveCapacity(samples.count + readings.count)
    var next = 0
    for sample in readings.compactMap(Sample.init).sorted() {
      while next < samples.count, !(sample < samples[next]) {
        merged.append(samples[next])
        next += 1
      }
      if merged.last != sample { merged.append(sample) }
    }
    merged += samples[next...]
    samples = Retention.keep(from: merged)
  }

  /// Drops a contributor's readings. Add the others' again to bring back any that they displaced.
  package mutating func forget(contributor: Int32) {
    samples.removeAll { $0.contributor == contributor }
  }

  /// Where the beacon is, or nil if no reading places it.
  package var estimate: Estimate? { Estimate(samples) }
}
