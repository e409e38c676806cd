import Foundation

/// An outbox's files. Lines are added to one open file, and only sealed files are sent.
struct OutboxFolder {
  /// About a thousand sightings, and so one request.
  private static let sealingBytes = 256 << 10
  private static let sealedPrefix = "sealed-"
  private static let suffix = ".jsonl"

  let url: URL
  let maxBytes: Int

  private var openFile: URL { url.appending(path: "open" + Self.suffix) }

  /// Returns once the line is on disk.
  func append(_ line: Data) throws {
    try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true)
    try locked {
      if try size(of: openFile) >= min(Self.sealingBytes, maxBytes) {
        guard try allFiles().map(size).reduce(0, +) < maxBytes else {
          throw StorageError(file: url, reason: "the outbox is full at \(maxBytes) bytes")
        }
        _ = try renameOpenFile()
      }
      guard try size(of: openFile) > 0 else { return try DurableFile(openFile).write(line) }
      let file = try FileHandle(forUpdating: openFile)
      let end = try file.seekToEnd()
      try file.seek(toOffset: end - 1)
      // A line that a crash cut short must not take the next one with it.
      let isLineStart = try file.read(upToCount: 1) == OutboxFile.newline
      do {
        try file.write(contentsOf: isLineStart ? line : OutboxFile.newline + line)
        try file.synchronize()
      } catch {
        try? file.truncate(atOffset: end)
        throw error
      }
    }
  }

  /// Closes the open file to further lines and returns its new place, if there is one.
  func seal() throws -> URL? {
    guard try size(of: openFile) > 0 else { return nil }
    return try locked { try size(of: openFile) > 0 ? renameOpenFile() : nil }
  }

  /// Oldest first.
  func sealedFiles() throws -> [URL] {
    guard FileManager.default.fileExists(atPath: url.path) else { return [] }
    return try FileManager.default.contentsOfDirectory(atPath: url.path)
      .filter { $0.hasPrefix(Self.sealedPrefix) && $0.hasSuffix(Self.suffix) }
      .sorted().map { url.appending(path: $0) }
  }

  func allFiles() throws -> [URL] { try sealedFiles() + [openFile] }

  /// Keeps other processes out. The system releases the lock if this one dies.
  func locked<Result>(_ body: () throws -> Result) throws -> Result {
    let descriptor = open(url.path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { throw failure() }
    defer { close(descriptor) }
    while flock(descriptor, LOCK_EX) != 0 {
      guard errno == EINTR else { throw failure() }
    }
    // A child process that is just starting shares the descriptor, so closing might not unlock.
    defer { flock(descriptor, LOCK_UN) }
    return try body()
  }

  /// A name is never used twice, so a slow flush cannot delete a file that it has not read.
  private func renameOpenFile() throws -> URL {
    let milliseconds = Int64(Date().timeIntervalSince1970 * 1_000)
    let name = "\(Self.sealedPrefix)\(milliseconds)-\(UUID().lowercased)\(Self.suffix)"
    let sealed = url.appending(path: name)
    guard rename(openFile.path, sealed.path) == 0 else { throw failure() }
    return sealed
  }

  /// Zero if there is no such file. The App Store would ask for a privacy manifest to call `stat`.
  private func size(of file: URL) throws -> Int {
    let descriptor = open(file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
    if descriptor < 0, errno == ENOENT { return 0 }
    guard descriptor >= 0 else { throw failure() }
    defer { close(descriptor) }
    let end = lseek(descriptor, 0, SEEK_END)
    guard end >= 0 else { throw failure() }
    return Int(end)
  }

  private func failure() -> StorageError {
    let cause = String(cString: strerror(errno))
    return StorageError(file: url, reason: cause)
  }
}
