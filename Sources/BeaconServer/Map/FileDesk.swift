import BeaconContract
import BeaconFiles
import Foundation
import RestRouting
import Synchronization

/// Reads the files that are dropped on the map page, a few at a time and each within limits.
final class FileDesk: Sendable {
  struct Bounds: Sendable {
    var fileBytes = 16 << 20
    /// Counted each time that the reader goes through them, which is up to three times.
    var unpackedBytes = 256 << 20
    var seconds = 30
    var atOnce = 2
  }

  let bounds: Bounds
  private let busy = Mutex(0)

  init(bounds: Bounds = Bounds()) {
    self.bounds = bounds
  }

  func read(
    _ bytes: [UInt8], modified: Date? = nil, options: ReadingOptions = ReadingOptions(),
    for destination: FileContents.Destination = FileContents.Destination()
  ) async throws -> FileContents {
    try begin()
    defer { busy.withLock { $0 -= 1 } }
    let allowance = Allowance(bounds)
    var bounded = options
    bounded.checkpoint = { try allowance.spend($0) }
    return try await withTaskCancellationHandler {
      try await withCheckedThrowingContinuation { [bounded] continuation in
        // The reader blocks, and recurses as deep as a file nests.
        let thread = Thread {
          continuation.resume(
            with: Result {
              try Self.withFile(of: bytes, modified: modified) {
                try FileContents(
                  reading: FileReader(.descriptor($0), options: bounded), for: destination)
              }
            })
        }
        thread.stackSize = 8 << 20
        thread.start()
      }
    } onCancel: {
      allowance.isCancelled.store(true, ordering: .relaxed)
    }
  }

  private func begin() throws {
    try busy.withLock { count in
      guard count < bounds.atOnce else {
        throw Refusal(
          error: .rateLimited("The server is reading other files. Try again shortly."),
          headers: ["Retry-After": "2"])
      }
      count += 1
    }
  }

  /// A workbook is read out of order, and sightings without a time take their file's.
  private static func withFile<Value>(
    of bytes: [UInt8], modified: Date?, _ body: (Int32) throws -> Value
  ) throws -> Value {
    guard let file = tmpfile() else { throw noRoom }
    defer { fclose(file) }
    guard fwrite(bytes, 1, bytes.count, file) == bytes.count, fflush(file) == 0 else {
      throw noRoom
    }
    rewind(file)
    if let modified {
      let time = timespec(tv_sec: Int(modified.timeIntervalSince1970), tv_nsec: 0)
      futimens(fileno(file), [time, time])
    }
    return try body(fileno(file))
  }

  private static var noRoom: APIError {
    .unavailable("The server cannot keep the file in /tmp: \(String(cString: strerror(errno))).")
  }
}

/// What one file may still cost.
private final class Allowance: Sendable {
  let isCancelled = Atomic(false)
  private let bounds: FileDesk.Bounds
  private let started = ContinuousClock.now
  private let spent = Atomic(0)

  init(_ bounds: FileDesk.Bounds) {
    self.bounds = bounds
  }

  func spend(_ bytes: Int) throws {
    if isCancelled.load(ordering: .relaxed) { throw CancellationError() }
    guard spent.add(bytes, ordering: .relaxed).newValue <= bounds.unpackedBytes else {
      throw APIError.beyondThePage("unpacks to more than \(bounds.unpackedBytes >> 20) MiB")
    }
    guard started.duration(to: .now) < .seconds(bounds.seconds) else {
      throw APIError.beyondThePage("takes more than \(bounds.seconds) seconds to read")
    }
  }
}

extension APIError {
  static func beyondThePage(_ cause: String) -> Self {
    .tooLarge("This file \(cause), which is the page's limit. `beacon import` reads it.")
  }
}
