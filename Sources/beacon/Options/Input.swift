import Arguments
import BeaconFiles
import Foundation

/// A file that a command reads, or standard input for `-`.
struct InputFile: ArgumentValue, CustomStringConvertible {
  private let path: String

  init(argument: String) {
    path = argument
  }

  var isStandardInput: Bool { path == "-" }
  var description: String { isStandardInput ? "standard input" : path }
  var source: FileReader.Source { isStandardInput ? .descriptor(STDIN_FILENO) : .path(path) }

  func bytes(limit: Int) throws -> [UInt8] {
    let descriptor = isStandardInput ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC)
    guard descriptor >= 0 else { throw CommandFailure(cannot: "read", path) }
    defer { close(descriptor) }
    var bytes: [UInt8] = []
    var piece = [UInt8](repeating: 0, count: 1 << 16)
    while case let count = read(descriptor, &piece, piece.count), count != 0 {
      guard count > 0 else { throw CommandFailure(cannot: "read", path) }
      bytes += piece[..<count]
      guard bytes.count <= limit else {
        throw CommandFailure("\(self) is over the limit of \(limit >> 20) MiB")
      }
    }
    return bytes
  }
}

/// Asks before something is deleted, if there is a terminal to ask on.
struct ConfirmationOptions: OptionGroup {
  @Flag("yes", "Do not ask.", short: "y") var isConfirmed: Bool

  func confirm(deleting loss: String) throws {
    guard !isConfirmed, isatty(STDIN_FILENO) == 1, Output.error.isTerminal else { return }
    try Output.error.write("Delete \(loss.terminalSafe)? [y/N] ")
    guard ["y", "yes"].contains(readLine()?.trimmed.lowercased()) else {
      throw CommandFailure("nothing was deleted")
    }
  }
}
