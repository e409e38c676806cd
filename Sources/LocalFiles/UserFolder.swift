package import Foundation

/// Where a user's files of each kind belong, by the XDG base directory rules.
package struct UserFolder: Sendable {
  package static let configuration = Self(variable: "XDG_CONFIG_HOME", belowHome: ".config")
  package static let data = Self(variable: "XDG_DATA_HOME", belowHome: ".local/share")
  package static let state = Self(variable: "XDG_STATE_HOME", belowHome: ".local/state")

  private let variable: String
  private let belowHome: String

  package func appending(
    path: String, environment: [String: String] = ProcessInfo.processInfo.environment
  ) -> URL {
    // The rules say to ignore a relative path.
    func absolute(_ name: String) -> String? {
      environment[name].flatMap { $0.first == "/" ? $0 : nil }
    }
    let base = absolute(variable) ?? "\(absolute("HOME") ?? NSHomeDirectory())/\(belowHome)"
    return URL(filePath: base).appending(path: path)
  }
}
