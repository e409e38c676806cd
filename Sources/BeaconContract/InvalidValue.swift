public import Foundation

/// A value that the registry's rules do not allow.
public struct InvalidValue: Error, Hashable, Sendable, CustomStringConvertible, LocalizedError {
  /// Which value, and what is wrong with it.
  public let reason: String

  package init(_ reason: String) {
    self.reason = reason
  }

  /// The reason, which an app can show.
  public var errorDescription: String? { reason }
  /// The reason.
  public var description: String { reason }
}

extension StringProtocol {
  /// The start of this text in quotation marks, for a message about it.
  package var quoted: String {
    let start = String(Substring(String(self).unicodeScalars.prefix(60)))
    return "\"\(start)\(start.utf8.count < utf8.count ? "…" : "")\""
  }
}

extension String {
  /// Refuses a name that the database cannot hold.
  package func checkAsLabel(_ field: String) throws(InvalidValue) {
    if utf8.count > Limits.labelBytes {
      throw InvalidValue("\(field) is longer than the limit of \(Limits.labelBytes) bytes")
    }
    if utf8.contains(0) { throw InvalidValue("\(field) holds a NUL character") }
  }
}
