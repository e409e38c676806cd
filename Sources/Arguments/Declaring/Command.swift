import Foundation

/// Something a program does, or a group of such things.
///
/// A command declares what it takes as properties, which hold their values when `run` is called:
///
///     struct Serve: Command {
///       static let name = "serve"
///       static let summary = "Answer requests."
///       @Option("port", "The port to listen on.", environment: "PORT") var port = 5984
///       @Flag("private", "Ask for a key.") var isPrivate
///       @Argument("FILE", "What to serve.") var file: String?
///       var logging = LoggingOptions()  // an `OptionGroup`
///       func run() async throws { ... }
///     }
package protocol Command: Sendable {
  static var name: String { get }
  /// One sentence, for lists of commands.
  static var summary: String { get }
  /// Paragraphs for the command's own help.
  static var details: String { get }
  /// Whole command lines.
  static var examples: [String] { get }
  static var subcommands: [any Command.Type] { get }
  /// Which of `subcommands` runs when none is named.
  static var defaultSubcommand: (any Command.Type)? { get }

  init()
  func run() async throws
}

extension Command {
  package static var details: String { "" }
  package static var examples: [String] { [] }
  package static var subcommands: [any Command.Type] { [] }
  package static var defaultSubcommand: (any Command.Type)? { nil }
}

/// A command that only holds others.
package protocol CommandGroup: Command {}

extension CommandGroup {
  package func run() throws {
    throw UsageError("name a command")
  }
}

/// Options that several commands share. A command takes them by having one as a property.
package protocol OptionGroup: Sendable {}

/// The command line is wrong. The program says why, points to its help and exits with status 2.
package struct UsageError: Error, Equatable, CustomStringConvertible {
  package let description: String

  package init(_ description: String) {
    self.description = description
  }
}

/// A command could not do its job. Like any other error, it is one line and exit status 1.
package struct CommandFailure: Error, Equatable, CustomStringConvertible {
  package let description: String

  package init(_ description: String) {
    self.description = description
  }

  /// The system call that has just failed on a file.
  package init(cannot verb: String, _ path: String) {
    let reason = String(cString: strerror(errno))
    self.init("cannot \(verb) \(path): \(reason)")
  }
}

/// How a program ends. A command that throws one ends with it and prints nothing more.
package enum ExitStatus: Int32, Error {
  case done = 0
  case failed = 1
  case wrongUsage = 2
  case partlyRefused = 3
}
