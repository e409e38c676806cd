import BeaconClient
import BeaconFiles
import Foundation
import Synchronization

/// Items for one request, and what else the reader had to say along the way.
struct Batch: Sendable {
  enum Kind: CaseIterable { case sighting, beacon, beaconIfNew, document }

  struct Item {
    let line: Int
    var json: [UInt8]
    let documentID: String?
    /// Only of a beacon that may replace what the registry has.
    var registration: Registration?
    let namesGateway: Bool
  }

  var kind = Kind.sighting
  var items: [Item] = []
  var events: [FileEvent] = []
  /// Lets the reader go on. Call it once the batch is dealt with.
  let release: @Sendable () -> Void

  var holdsBeacons: Bool { !items.isEmpty && (kind == .beacon || kind == .beaconIfNew) }

  /// Has each row taken as it is, whatever has been edited since its export.
  mutating func dropStamps() throws {
    for index in items.indices where items[index].registration?.stamp != nil {
      items[index].registration?.stamp = nil
      items[index].json = try items[index].registration.map { Array(try Mapper().encode($0)) } ?? []
    }
  }
}

/// Reads a file on a thread of its own, which stays at most two batches ahead of the sender.
struct Batches: AsyncSequence {
  private let stream: AsyncThrowingStream<Batch, any Error>

  init(_ reader: FileReader) {
    let (stream, continuation) = AsyncThrowingStream.makeStream(of: Batch.self)
    self.stream = stream
    let thread = Thread {
      let collector = Collector(to: continuation)
      let outcome = Result { try reader.read(collector.add) }
      if (outcome.failure as? FileError)?.doubtsEarlierRows != true { collector.handOverAll() }
      continuation.finish(throwing: outcome.failure)
    }
    thread.stackSize = 8 << 20
    thread.start()
  }

  func makeAsyncIterator() -> AsyncThrowingStream<Batch, any Error>.Iterator {
    stream.makeAsyncIterator()
  }
}

/// Lets the reader, which blocks, ask a server for something.
func waitingOnReadersThread<Value: Sendable>(
  for work: @escaping @Sendable () async throws -> Value
) throws -> Value {
  let outcome = Mutex<Result<Value, any Error>>(.failure(CancellationError()))
  let arrival = DispatchSemaphore(value: 0)
  Task {
    let result = await Task(operation: work).result
    outcome.withLock { $0 = result }
    arrival.signal()
  }
  arrival.wait()
  return try outcome.withLock { $0 }.get()
}

private final class Collector {
  /// Far below the registry's limits, and within the 1 MiB that proxies commonly allow.
  private static let itemLimit = 5_000
  private static let byteLimit = 1_000_000

  private let continuation: AsyncThrowingStream<Batch, any Error>.Continuation
  private let room = DispatchSemaphore(value: 0)
  private let mapper = Mapper()
  /// A file may mix kinds, and each goes to a route of its own.
  private var waiting: [Batch.Kind: (items: [Batch.Item], size: Int)] = [:]
  private var events: [FileEvent] = []
  private var handedOver = 0

  init(to continuation: AsyncThrowingStream<Batch, any Error>.Continuation) {
    self.continuation = continuation
  }

  func add(_ event: FileEvent) throws {
    switch event {
    case .pause: handOverAll()
    case .item(.sighting(let sighting), let line):
      try add(sighting, .sighting, line: line, namesGateway: sighting.gateway != nil)
    case .item(.beacon(let beacon), let line):
      try add(beacon, .beacon, line: line, registration: beacon)
    case .item(.beaconIfNew(let beacon), let line): try add(beacon, .beaconIfNew, line: line)
    case .item(.document(let document), let line):
      try add(document, .document, line: line, id: document["_id"]?.string)
    default:
      events.append(event)
      if events.count >= Self.itemLimit { handOverAll() }
    }
  }

  func handOverAll() {
    for kind in Batch.Kind.allCases where waiting[kind] != nil { handOver(kind) }
    if !events.isEmpty { handOver(.sighting) }
  }

  private func add(
    _ value: some Encodable, _ kind: Batch.Kind, line: Int, id: String? = nil,
    registration: Registration? = nil, namesGateway: Bool = false
  ) throws {
    let item = Batch.Item(
      line: line, json: Array(try mapper.encode(value)), documentID: id, registration: registration,
      namesGateway: namesGateway)
    let size = item.json.count + 1
    if let size = waiting[kind].map({ $0.size + size }), size > Self.byteLimit { handOver(kind) }
    waiting[kind, default: ([], 0)].items.append(item)
    waiting[kind]?.size += size
    if waiting[kind]?.items.count == Self.itemLimit { handOver(kind) }
  }

  private func handOver(_ kind: Batch.Kind) {
    if handedOver >= 2 { room.wait() }
    handedOver += 1
    let items = waiting.removeValue(forKey: kind)?.items ?? []
    continuation.yield(Batch(kind: kind, items: items, events: events) { [room] in room.signal() })
    events = []
  }
}

extension Result {
  fileprivate var failure: Failure? { if case .failure(let error) = self { error } else { nil } }
}
