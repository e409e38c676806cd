import Foundation

/// An open file or directory, which is closed with this object.
final class Descriptor: Sendable {
  let number: Int32

  init(owning number: Int32) {
    self.number = number
  }

  /// Opens a path. A file that it creates is private to its owner.
  convenience init(_ path: String, _ flags: Int32) throws(PostgresError) {
    let number = open(path, flags | O_CLOEXEC, 0o600)
    guard number >= 0 else { throw .system("open \(path)") }
    self.init(owning: number)
  }

  deinit {
    close(number)
  }

  /// Everything from the current position to the end.
  func readText() -> String {
    defer { withExtendedLifetime(self) {} }
    let data = try? FileHandle(fileDescriptor: number).readToEnd()
    return String(decoding: data ?? Data(), as: UTF8.self)
  }
}

extension PostgresError {
  /// The failure of the system call that was just made.
  static func system(_ action: String) -> PostgresError {
    PostgresError("cannot \(action): \(String(cString: strerror(errno)))")
  }
}
