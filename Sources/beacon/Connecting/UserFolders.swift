import Foundation

/// Where the command keeps its files, by the XDG base directory rules.
enum UserFolders {
  static var configuration: URL { folder("XDG_CONFIG_HOME", orBelowHome: ".config") }
  static var state: URL { folder("XDG_STATE_HOME", orBelowHome: ".local/state") }

  private static func folder(_ variable: String, orBelowHome fallback: String) -> URL {
    let base = path(in: variable) ?? "\(path(in: "HOME") ?? NSHomeDirectory())/\(fallback)"
    return URL(filePath: base).appending(path: "beacon")
  }

  private static func path(in variable: String) -> String? {
    ProcessInfo.processInfo.environment[variable].flatMap { $0.first == "/" ? $0 : nil }
  }
}
