import Foundation

/// An open file, pipe or other source of bytes.
final class Input {
  /// When a regular file was last changed. Only such a file can be read twice.
  private(set) var modified: Date?
  let checkpoint: (Int) throws -> Void
  private let source: FileReader.Source
  private(set) var descriptor: Int32 = -1
  private(set) var range = 0..<0
  /// Counts from the first byte since the last pause, so that a steady trickle pauses too.
  private var pauseIsDue: ContinuousClock.Instant?

  init(_ source: FileReader.Source, checkpoint: @escaping (Int) throws -> Void = { _ in }) throws {
    self.source = source
    self.checkpoint = checkpoint
    switch source {
    case .path(let path): descriptor = open(path, O_RDONLY | O_CLOEXEC)
    case .descriptor(let given): descriptor = given
    case .chunks: return
    }
    var status = stat()
    guard descriptor >= 0, fstat(descriptor, &status) == 0 else { throw Self.failure }
    guard status.st_mode & S_IFMT == S_IFREG else { return }
    let size = Int(status.st_size)
    range = min(Int(lseek(descriptor, 0, SEEK_CUR)), size)..<size
    #if canImport(Darwin)
      modified = Date(timeIntervalSince1970: Double(status.st_mtimespec.tv_sec))
    #else
      modified = Date(timeIntervalSince1970: Double(status.st_mtim.tv_sec))
    #endif
  }

  deinit {
    if case .path = source, descriptor >= 0 { close(descriptor) }
  }

  var isArchive: Bool {
    get throws {
      try modified != nil && range.lowerBound == 0 && read(range.prefix(4)) == ZipArchive.signature
    }
  }

  /// The content, unpacked. `onPause` is called soon after a pipe has run dry.
  func bytes(
    onProgress: @escaping (Double) throws -> Void, onPause: @escaping () throws -> Void
  ) throws -> ByteStream {
    if case .chunks(let next) = source { return try ByteStream(next).unpacked() }
    guard modified != nil else { return try ByteStream { try self.readPipe(onPause) }.unpacked() }
    let content = try stream(onProgress).unpacked()
    return ByteStream {
      let chunk = try content.next()
      try self.checkpoint(chunk?.count ?? 0)
      return chunk
    }
  }

  private func stream(_ onProgress: @escaping (Double) throws -> Void) -> ByteStream {
    var rest = range
    return ByteStream {
      let chunk = try self.read(rest.prefix(ByteStream.chunkSize))
      guard !chunk.isEmpty else { return nil }
      rest = rest.dropFirst(chunk.count)
      try onProgress(1 - Double(rest.count) / Double(self.range.count))
      return chunk
    }
  }

  private func read(_ part: Range<Int>) throws -> [UInt8] {
    try Self.chunk(of: part.count) { pread(descriptor, $0, part.count, off_t(part.lowerBound)) }
  }

  private func readPipe(_ onPause: () throws -> Void) throws -> [UInt8]? {
    var waiting = pollfd(fd: descriptor, events: Int16(POLLIN), revents: 0)
    if let due = pauseIsDue {
      let patience = max(0, (due - .now) / .milliseconds(1))
      if poll(&waiting, 1, Int32(patience)) == 0 {
        pauseIsDue = nil
        try onPause()
      }
    }
    while poll(&waiting, 1, -1) < 0, errno == EINTR {}
    pauseIsDue = pauseIsDue ?? .now + .milliseconds(200)
    let size = ByteStream.chunkSize
    let chunk = try Self.chunk(of: size) { Foundation.read(descriptor, $0, size) }
    return chunk.isEmpty ? nil : chunk
  }

  private static func chunk(
    of size: Int, fill: (UnsafeMutableRawPointer) -> Int
  ) throws -> [UInt8] {
    var chunk = [UInt8](repeating: 0, count: size + 1)
    while true {
      let count = fill(&chunk)
      if count >= 0 {
        chunk.removeLast(chunk.count - count)
        return chunk
      }
      guard errno == EINTR else { throw failure }
    }
  }

  private static var failure: FileError { FileError(String(cString: strerror(errno))) }
}
