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
  private(set) var onMap: [(Point, BeaconEntry)] = []
  private(set) var retiredOnMap: [(Point, BeaconEntry)] = []
  private(set) var places: [PlaceEntry] = []

  /// The database cannot keep more busy.
  static let threads = min(ProcessInfo.processInfo.activeProcessorCount, 4)

  init(reading connection: Connection, expecting count: Int) throws {
    let lock = NSLock()
    nonisolated(unsafe) var whole = Haul()
    whole.beacons.reserveCapacity(count)
    whole.onMap.reserveCapacity(count)
    try Document.streamAll(on: connection) { stream in
      let outcomes = concurrently(Self.threads) { _ in
        Result {
          // A beacon exists twice while it is moved into place, so only a sixth of them do at a time.
          try Self.read(stream, batchSize: count / (6 * Self.threads) + 100) { add in
            lock.withLock { add(&whole) }
          }
        }
      }
      for outcome in outcomes { try outcome.get() }
    }
    self = whole
  }

  private init() {}

  /// - Parameter update: Lends the one haul that all threads add to.
  private static func read(
    _ stream: CopyStream, batchSize: Int, update: ((inout Haul) -> Void) -> Void
  ) throws {
    var (drafts, writer) = ([BeaconEntry.Draft](), JSONWriter())
    var (seq, spatialSeq) = (0, 0)
    // What is reserved costs nothing until it is used, while growing leaves holes in the heap.
    drafts.reserveCapacity(batchSize)
    writer.bytes.reserveCapacity(batchSize * 400)
    func pack() {
      var order = drafts.indices.map { (rank: drafts[$0].point?.rank ?? 0, index: $0) }
      order.sort { $0.rank < $1.rank }
      update { for (_, index) in order { $0.add(BeaconEntry(drafts[index], in: writer.bytes)) } }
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
        update { $0.places.append(place) }
      }
    }
    pack()
    update { haul in
      (haul.seq, haul.spatialSeq) = (max(haul.seq, seq), max(haul.spatialSeq, spatialSeq))
    }
  }

  private mutating func add(_ entry: BeaconEntry) {
    beacons.append(entry)
    guard let point = entry.point else { return }
    if entry.status == .retired {
      retiredOnMap.append((point, entry))
    } else {
      onMap.append((point, entry))
    }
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
