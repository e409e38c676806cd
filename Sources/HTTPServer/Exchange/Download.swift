/// The writes of a streamed body that the client has yet to take.
struct Download {
  enum Step {
    case copied(Int)
    case nothingYet, finished, broken
  }

  private var chunks: [ArraySlice<UInt8>] = []
  private var ending: Step?
  private var writers: [CheckedContinuation<Void, any Error>] = []
  private(set) var hasBegun = false

  private var isFull: Bool { chunks.count >= 16 || chunks.reduce(0) { $0 + $1.count } >= 65_536 }

  /// Queues the bytes, and lets the writer go on once there is room for more.
  mutating func append(_ bytes: [UInt8], writer: CheckedContinuation<Void, any Error>) {
    guard ending == nil else { return writer.resume(throwing: CancellationError()) }
    if !bytes.isEmpty { chunks.append(bytes[...]) }
    if isFull { writers.append(writer) } else { writer.resume() }
  }

  /// Accepts no more writes. The first ending given is the one that stands.
  mutating func end(cleanly: Bool) {
    ending = ending ?? (cleanly ? .finished : .broken)
    while let writer = writers.popLast() { writer.resume(throwing: CancellationError()) }
  }

  /// Moves as much of the oldest write as fits.
  mutating func read(into buffer: UnsafeMutableRawBufferPointer) -> Step {
    defer { hasBegun = true }
    guard let chunk = chunks.first else { return ending ?? .nothingYet }
    let piece = chunk.prefix(buffer.count)
    piece.withUnsafeBytes { buffer.copyMemory(from: $0) }
    chunks[0] = chunk.dropFirst(piece.count)
    if chunks[0].isEmpty { chunks.removeFirst() }
    while !isFull, let writer = writers.popLast() { writer.resume() }
    return .copied(piece.count)
  }
}
