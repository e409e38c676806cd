public import Foundation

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
