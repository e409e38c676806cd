import Foundation
import Postgres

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

  /// A file with no name, in `TMPDIR`.
  static func temporary() throws(PostgresError) -> Descriptor {
    let path = FileManager.default.temporaryDirectory.appending(path: "beacond-\(UUID())").path
    defer { unlink(path) }
    return try Descriptor(path, O_RDWR | O_CREAT | O_EXCL)
  }

  static func pipe() throws(PostgresError) -> (reading: Descriptor, writing: Descriptor) {
    var ends: [Int32] = [0, 0]
    guard Foundation.pipe(&ends) == 0 else { throw .system("make a pipe") }
    return (Descriptor(owning: ends[0]), Descriptor(owning: ends[1]))
  }

  deinit {
    close(number)
  }

  func rewind() {
    lseek(number, 0, SEEK_SET)
  }

  func write(_ bytes: some DataProtocol) throws {
    defer { withExtendedLifetime(self) {} }
    try FileHandle(fileDescriptor: number).write(contentsOf: bytes)
  }

  /// Passes on each line with its ending. The bytes are valid only during the call.
  func forEachLine(_ body: (UnsafeRawBufferPointer) throws -> Void) throws {
    guard let stream = fdopen(dup(number), "r") else { throw PostgresError.system("read") }
    var line: UnsafeMutablePointer<CChar>?
    var capacity = 0
    defer {
      free(line)
      fclose(stream)
    }
    while case let count = getline(&line, &capacity, stream), count > 0 {
      try body(UnsafeRawBufferPointer(start: line, count: count))
    }
    guard feof(stream) != 0 else { throw PostgresError.system("read") }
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
