import Arguments
import Foundation
import LocalFiles

extension Output {
  /// Lends `body` the file at `path`, or standard output for nil and `-`.
  ///
  /// A file is replaced only once `body` has succeeded, so a failure never spoils the last one.
  static func writing(to path: String?, _ body: (Output) async throws -> Void) async throws {
    guard let path, path != "-" else { return try await body(.standard) }
    var existing = stat()
    let exists = stat(path, &existing) == 0
    // Such as /dev/stdout, which may lead to a file that the shell is appending to.
    var standard = stat()
    if exists, fstat(STDOUT_FILENO, &standard) == 0,
      (standard.st_dev, standard.st_ino) == (existing.st_dev, existing.st_ino)
    {
      return try await body(.standard)
    }
    if exists, existing.st_mode & S_IFMT != S_IFREG {
      let device = open(path, O_WRONLY | O_CLOEXEC)
      guard device >= 0 else { throw CommandFailure(cannot: "write", path) }
      defer { close(device) }
      return try await body(Output(descriptor: device))
    }
    let draft = try DraftFile(for: path, mode: exists ? existing.st_mode & 0o777 : 0o666)
    try await body(Output(descriptor: draft.descriptor))
    try draft.publish()
  }
}
