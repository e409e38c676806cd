package import Foundation

/// A file that takes its name only once it is complete and on disk.
package final class DraftFile: Sendable {
  package let descriptor: Int32
  private let name: String
  private let destination: String
  private let path: String

  /// If `name` is a link, the file that it leads to is replaced.
  package init(for name: String, mode: mode_t = 0o600) throws {
    self.name = name
    destination = try Self.followingLinks(from: name)
    path = "\(destination).\(UUID().uuidString.prefix(8)).partial"
    descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)
    guard descriptor >= 0 else { throw WriteFailure(name) }
  }

  deinit {
    close(descriptor)
    unlink(path)
  }

  package func publish() throws {
    guard fsync(descriptor) == 0, rename(path, destination) == 0 else {
      throw WriteFailure(name)
    }
    let directory = open(Self.path(of: ".", beside: destination), O_RDONLY | O_CLOEXEC)
    fsync(directory)
    close(directory)
  }

  // `URL` would drop `..` and a last slash, and so name another file than the system does.
  private static func followingLinks(from name: String) throws -> String {
    var current = name
    for _ in 0..<40 {
      guard let target = try? FileManager.default.destinationOfSymbolicLink(atPath: current)
      else { return current }
      current = target.hasPrefix("/") ? target : path(of: target, beside: current)
    }
    throw WriteFailure(name, reason: "it leads through too many links")
  }

  private static func path(of sibling: String, beside file: String) -> String {
    (file.lastIndex(of: "/").map { String(file[...$0]) } ?? "") + sibling
  }
}

package struct WriteFailure: Error, CustomStringConvertible {
  package let description: String

  /// The reason is by default that of the system call which has just failed.
  init(_ path: String, reason: String = String(cString: strerror(errno))) {
    description = "cannot write \(path): \(reason)"
  }
}
