/// A failure of the database or of the way to it. It holds no password and no bound value.
package struct PostgresError: Error, Hashable, CustomStringConvertible {
  /// What went wrong, on one line.
  package let message: String
  /// The five-character code, when the server sent the error.
  package let sqlState: String?
  /// Whether the database cannot serve just now, through no fault of the statement.
  /// A write that fails in this way may still have been committed.
  package let isUnavailable: Bool

  package init(_ message: String, sqlState: String? = nil, isUnavailable: Bool = false) {
    self.message = message.split(whereSeparator: \.isWhitespace).joined(separator: " ")
    self.sqlState = sqlState
    self.isUnavailable =
      isUnavailable || Self.unavailableStates.contains { sqlState?.hasPrefix($0) == true }
  }

  /// Whether the transaction lost a race, and may succeed if it is run again.
  package var isRetryableConflict: Bool {
    ["40001", "40P01"].contains(sqlState)
  }

  package var isLockTimeout: Bool { sqlState == "55P03" }
  package var isUniqueViolation: Bool { sqlState == "23505" }

  package var description: String {
    sqlState.map { "\(message) (SQLSTATE \($0))" } ?? message
  }

  static let readOnlyState = "25006"

  /// Connection, resources, operator intervention, I/O, read-only, idle too long, lock timeout.
  private static let unavailableStates = ["08", "53", "57", "58", readOnlyState, "25P03", "55P03"]

  static func unavailable(_ message: String) -> PostgresError {
    PostgresError(message, isUnavailable: true)
  }
}
