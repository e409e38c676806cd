import Arguments
import Foundation

/// A private file that takes its name only once it is complete and on disk.
final class DraftFile {
  let descriptor: Int32
  private let destination: URL
  private let path: String

  init(for destination: URL) throws {
    self.destination = destination
    path = "\(destination.path).\(UUID().uuidString.prefix(8)).partial"
    descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
    guard descriptor >= 0 else { throw failure() }
  }

  deinit {
    close(descriptor)
    unlink(path)
  }

  func publish() throws {
    guard fsync(descriptor) == 0, rename(path, destination.path) == 0 else { throw failure() }
    let directory = open(destination.deletingLastPathComponent().path, O_RDONLY | O_CLOEXEC)
    fsync(directory)
    close(directory)
  }

  private func failure() -> CommandFailure {
    let reason = String(cString: strerror(errno))
    return CommandFailure("cannot save \(destination.path): \(reason)")
  }
}
