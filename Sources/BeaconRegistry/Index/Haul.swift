import BeaconContract
import Foundation
import Postgres
import RestMapping
import SpatialIndex

/// Every live beacon and place, read at start-up on several threads while the database sends them.
struct Haul: Sendable {
  private(set) var seq = 0
  private(set) var spatialSeq = 0
  /// Neighbours on the map are neighbours in memory, which spares a large query most of its cache
  /// misses.
  private(set) var beacons: [BeaconEntry] = []
  private(set) var places: [PlaceEntry] = []

  /// The database cannot keep more busy.
  static let threads = min(ProcessInfo.processInfo.activeProcessorCount, 4)

  init(reading connection: Connection, expecting count: Int) throws {
    var shares: [Result<Haul, any Error>] = []
    try Document.streamAll(on: connection) { stream in
      // A beacon exists twice while it is moved into place, so only a sixth of them do at a time.
      shares = concurrently(Self.threads) { _ in
        Result { try Haul(from: stream, batchSize: count / (6 * Self.threads) + 100) }
      }
      for share in shares { _ = try share.get() }
    }
    beacons.reserveCapacity(count)
    for case .success(let share) in shares {
      (seq, spatialSeq) = (max(seq, share.seq), max(spatialSeq, share.spatialSeq))
      beacons += share.beacons
      places += share.places
    }
  }

  private init(from stream: CopyStream, batchSize: Int) throws {
    var (drafts, writer) = ([BeaconEntry.Draft](), JSONWriter())
    // What is reserved costs nothing until it is used, while growing leaves holes in the heap.
    drafts.reserveCapacity(batchSize)
    writer.bytes.reserveCapacity(batchSize * 400)
    func pack() {
      var order = drafts.indices.map { (rank: drafts[$0].point?.rank ?? 0, index: $0) }
      order.sort { $0.rank < $1.rank }
      for (_, index) in order { beacons.append(BeaconEntry(drafts[index], in: writer.bytes)) }
      drafts.removeAll(keepingCapacity: true)
      writer.bytes.removeAll(keepingCapacity: true)
    }
    try Document.forEach(in: stream) { document in
      (seq, spatialSeq) = (max(seq, document.seq), max(spatialSeq, document.spatialSeq))
      let content = try document.content()
      if case .beacon(let state) = content {
        drafts.append(BeaconEntry.Draft(state, writingTo: &writer))
        if drafts.count == batchSize { pack() }
      } else if let place = try PlaceEntry(document.id, content) {
        places.append(place)
      }
    }
    pack()
  }
}

/// Does that many jobs on as many cores as are free, and waits for them all.
func concurrently<Value: Sendable>(_ count: Int, _ job: @Sendable (Int) -> Value) -> [Value] {
  let lock = NSLock()
  nonisolated(unsafe) var values = [Value?](repeating: nil, count: count)
  DispatchQueue.concurrentPerform(iterations: count) { number in
    let value = job(number)
    lock.withLock { values[number] = value }
  }
  return values.compactMap { $0 }
}
