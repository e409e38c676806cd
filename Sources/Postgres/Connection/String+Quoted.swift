import Foundation

extension String {
  /// The text as the value of a `keyword=value` pair.
  package var quotedForLibpq: String {
    "'\(replacingOccurrences(of: "\\", with: "\\\\").replacingOccurrences(of: "'", with: "\\'"))'"
  }
}
