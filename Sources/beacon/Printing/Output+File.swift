import Arguments
import Foundation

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
    let isReplaceable = !exists || existing.st_mode & S_IFMT == S_IFREG
    let target = isReplaceable ? URL(filePath: path).resolvingSymlinksInPath().path : path
    let draft = isReplaceable ? "\(target).\(UUID().uuidString.prefix(8)).part" : target
    let flags = O_WRONLY | O_CLOEXEC | (isReplaceable ? O_CREAT | O_EXCL : 0)
    let descriptor = open(draft, flags, exists ? existing.st_mode & 0o777 : 0o666)
    guard descriptor >= 0 else { throw CommandFailure(cannot: "write", path) }
    defer {
      close(descriptor)
      if isReplaceable { unlink(draft) }
    }
    try await body(Output(descriptor: descriptor))
    guard !isReplaceable || (fsync(descriptor) == 0 && rename(draft, target) == 0) else {
      throw CommandFailure(cannot: "write", path)
    }
  }
}

extension CommandFailure {
  /// The system call that has just failed on a file.
  init(cannot verb: String, _ path: String) {
    let reason = String(cString: strerror(errno))
    self.init("cannot \(verb) \(path): \(reason)")
  }
}
