import Foundation

/// The scripts in this folder. A new one takes the next number, and a released one never changes.
package enum MigrationFiles {
  /// In the order of their numbers.
  package static let all: [(name: String, script: String)] =
    embeddedFiles.filter { $0.key.hasSuffix(".sql") }.sorted { $0.key < $1.key }
    .map { ($0.key, String(decoding: $0.value, as: UTF8.self)) }
}
