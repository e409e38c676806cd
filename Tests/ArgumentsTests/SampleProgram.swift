import Arguments
import Foundation
import TestSupport

/// A program whose commands fail with a description of what they were given.
struct Tool: CommandGroup {
  static let name = "tool"
  static let summary = "Do things."
  static let subcommands: [any Command.Type] = [Send.self, Keys.self]

  enum Format: String, CaseIterable, ArgumentValue { case table, json }

  struct Shared: OptionGroup {
    @Option("format", "How to print.", short: "f", environment: "FORMAT") var format = Format.table
    @Option("pin", "A secret.", environment: "PIN", isSecret: true) var pin: Int?
  }

  struct Send: Command {
    static let name = "send"
    static let summary = "Send a file."
    static let examples = ["tool send a.csv --lon 1"]

    @Argument("FILE", "What to send.") var file: String
    @Option("lon", "Where | when.") var longitude: Double
    @Option("tag", "A label.", environment: "TAGS") var tags: [String]
    @Flag("dry-run", "Send nothing.", environment: "DRY") var isDryRun: Bool
    var shared = Shared()

    func run() throws {
      throw CommandFailure(
        "\(file) \(longitude) \(tags) \(isDryRun) \(shared.format) \(shared.pin ?? 0)")
    }
  }

  struct Keys: CommandGroup {
    static let name = "keys"
    static let summary = "Manage keys."
    static let subcommands: [any Command.Type] = [List.self]
    static let defaultSubcommand: (any Command.Type)? = List.self
  }

  struct List: Command {
    static let name = "list"
    static let summary = "List keys."
    var shared = Shared()

    func run() throws {
      throw ExitStatus.partlyRefused
    }
  }

  static func run(
    _ line: String, environment: [String: String] = [:]
  ) async throws -> (status: ExitStatus, output: String, errors: String) {
    let folder = try TemporaryDirectory()
    let files = [folder["output"], folder["errors"]]
    let descriptors = files.map { open($0.path, O_WRONLY | O_CREAT | O_CLOEXEC, 0o600) }
    defer { for descriptor in descriptors { close(descriptor) } }
    let status = await Program(Tool.self, version: "1.2").run(
      line.split(separator: " ").map(String.init), environment: environment,
      output: Output(descriptor: descriptors[0]), errors: Output(descriptor: descriptors[1]))
    let texts = try withExtendedLifetime(folder) {
      try files.map { try String(contentsOf: $0, encoding: .utf8) }
    }
    return (status, texts[0], texts[1])
  }
}
