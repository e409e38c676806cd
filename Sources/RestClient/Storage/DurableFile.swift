public import Foundation

/// A file that is replaced whole: after a crash it holds the old contents or the new.
package struct DurableFile: Sendable {
  package let url: URL

  package init(_ url: URL) {
    self.url = url
  }

  /// The contents, or nil if there is no such file.
  package func read() throws -> Data? {
    do {
      return try Data(contentsOf: url)
    } catch CocoaError.fileReadNoSuchFile {
      return nil
    }
  }

  /// Returns once the contents are on disk. Only the owner may read them. Makes missing folders.
  package func write(_ data: Data) throws {
    let draft = try draft()
    defer { draft.discard() }
    try draft.output.write(contentsOf: data)
    try draft.commit()
  }

  /// New contents, which replace the old only when they are committed.
  package struct Draft {
    package let output: FileHandle
    fileprivate let url: URL
    fileprivate let file: DurableFile

    package func commit() throws {
      try output.synchronize()
      try output.close()
      try file.move(url, to: file.url)
    }

    /// Does nothing after `commit`.
    package func discard() { unlink(url.path) }
  }

  package func draft() throws -> Draft {
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    let draft = folder.appending(path: ".\(UUID()).draft")
    return Draft(output: try Self.create(draft), url: draft, file: self)
  }

  /// Moves a damaged file to a new name beside it, and returns that.
  package func setAside() throws -> URL {
    let aside = url.appendingPathExtension("damaged-\(UUID().uuidString.prefix(8).lowercased())")
    try move(url, to: aside)
    return aside
  }

  /// Opens a new file that only its owner may read.
  package static func create(_ url: URL) throws -> FileHandle {
    try handle(url, flags: O_WRONLY | O_CREAT | O_EXCL)
  }

  private var folder: URL { url.deletingLastPathComponent() }

  /// A new name is not durable until its folder has been synchronised too.
  private func move(_ source: URL, to destination: URL) throws {
    guard rename(source.path, destination.path) == 0 else { throw Self.failure(at: destination) }
    let directory = try Self.handle(folder, flags: O_RDONLY)
    guard fsync(directory.fileDescriptor) == 0 || errno == EINVAL else {
      throw Self.failure(at: folder)
    }
    try directory.close()
  }

  private static func handle(_ url: URL, flags: Int32) throws -> FileHandle {
    let descriptor = open(url.path, flags | O_CLOEXEC, 0o600)
    guard descriptor >= 0 else { throw failure(at: url) }
    return FileHandle(fileDescriptor: descriptor, closeOnDealloc: true)
  }

  private static func failure(at url: URL) -> StorageError {
    let cause = String(cString: strerror(errno))
    return StorageError(file: url, reason: cause)
  }
}

/// What is wrong with a file that keeps data between runs.
public struct StorageError: Error, CustomStringConvertible, LocalizedError {
  /// The file. If it was damaged and set aside, this is where it is now.
  public let file: URL
  /// What is wrong.
  public let reason: String

  package init(file: URL, reason: String) {
    self.file = file
    self.reason = reason
  }

  /// The file and the reason, on one line.
  public var description: String { "\(file.path): \(reason)".printable(limit: 1000) }
  /// The same as `description`.
  public var errorDescription: String? { description }
}
