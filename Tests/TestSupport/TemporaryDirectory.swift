package import Foundation

/// A new, empty directory that is removed with this object.
package final class TemporaryDirectory: Sendable {
  package let url: URL

  package init() throws {
    let name = "beacon-test-\(UUID().uuidString.prefix(13))"
    url = FileManager.default.temporaryDirectory.appending(path: name)
    try FileManager.default.createDirectory(at: url, withIntermediateDirectories: true)
  }

  deinit {
    try? FileManager.default.removeItem(at: url)
  }

  package subscript(name: String) -> URL {
    url.appending(path: name)
  }
}
