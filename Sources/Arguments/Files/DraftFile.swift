package import Foundation

/// A file that takes its name only once it is complete and on disk.
package final class DraftFile {
  package let descriptor: Int32
  private let name: String
  private let destination: URL
  private let path: String

  /// If `name` is a link, the file that it leads to is replaced.
  package init(for name: String, mode: mode_t = 0o600) throws {
    self.name = name
    destination = URL(filePath: name).resolvingSymlinksInPath()
    path = "\(destination.path).\(UUID().uuidString.prefix(8)).partial"
    descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)
    guard descriptor >= 0 else { throw CommandFailure(cannot: "write", name) }
  }

  deinit {
    close(descriptor)
    unlink(path)
  }

  package func publish() throws {
    guard fsync(descriptor) == 0, rename(path, destination.path) == 0 else {
      throw CommandFailure(cannot: "write", name)
    }
    let directory = open(destination.deletingLastPathComponent().path, O_RDONLY | O_CLOEXEC)
    fsync(directory)
    close(directory)
  }
}
