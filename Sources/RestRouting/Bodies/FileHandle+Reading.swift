package import Foundation

extension FileHandle {
  /// Opens a file to send. Foundation's own error names neither the file nor the cause.
  package static func reading(_ file: URL) throws -> FileHandle {
    func failure(_ cause: String) -> RequestError {
      RequestError("cannot read \(file.path): \(cause)")
    }
    guard file.isFileURL else { throw failure("not a file URL") }
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    let descriptor = open(file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
    guard descriptor >= 0 else { throw failure(String(cString: strerror(errno))) }
    let handle = FileHandle(fileDescriptor: descriptor, closeOnDealloc: true)
    var status = stat()
    guard fstat(descriptor, &status) == 0, status.st_mode & S_IFMT == S_IFREG else {
      throw failure("not a regular file")
    }
    return handle
  }
}
