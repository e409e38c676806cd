package import Foundation

/// The root of the repository that these tests were built from.
package let checkout = URL(filePath: #filePath)
  .deletingLastPathComponent().deletingLastPathComponent().deletingLastPathComponent()
