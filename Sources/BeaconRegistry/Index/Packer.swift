import SpatialIndex

/// Moves entries so that neighbours on the map are neighbours in memory, which spares a large
/// query most of its cache misses.
///
/// It takes an eighth of them at a time, since a moved entry briefly exists twice.
struct Packer {
  private let batchSize: Int
  private var batch: [(Point, BeaconEntry)] = []
  private var packed: [BeaconEntry] = []

  init(expecting count: Int) {
    batchSize = count / 8 + 1
    packed.reserveCapacity(count)
  }

  mutating func add(_ entry: BeaconEntry) {
    guard let point = entry.point else { return packed.append(entry) }
    batch.append((point, entry))
    if batch.count == batchSize { pack() }
  }

  mutating func finish() -> [BeaconEntry] {
    pack()
    return packed
  }

  private mutating func pack() {
    PointTree(batch).forEach(in: .everything) {
      packed.append($0.relocated())
      return true
    }
    batch = []
  }
}
