/// A command together with the words that lead to it, such as `beacon keys create`.
struct CommandPath: Sendable {
  let words: [String]
  let command: any Command.Type

  init(root: any Command.Type) {
    self.init(words: [root.name], command: root)
  }

  private init(words: [String], command: any Command.Type) {
    self.words = words
    self.command = command
  }

  var title: String { words.joined(separator: " ") }
  var isRoot: Bool { words.count == 1 }
  var parameters: [CommandParameter] { CommandParameter.all(in: command.init()) }
  var options: [CommandParameter] { parameters.filter { $0.kind != .argument } }
  var arguments: [CommandParameter] { parameters.filter { $0.kind == .argument } }

  var children: [CommandPath] {
    let builtIn: [any Command.Type] = isRoot ? [CompletionsCommand.self, HelpCommand.self] : []
    return (command.subcommands + builtIn).map {
      CommandPath(words: words + [$0.name], command: $0)
    }
  }

  /// This command and every one below it.
  var tree: [CommandPath] { [self] + children.flatMap(\.tree) }

  func child(named name: String) throws(UsageError) -> CommandPath {
    if let child = children.first(where: { $0.command.name == name }) { return child }
    throw UsageError(
      "unknown command '\(name)'" + suggestion(for: name, among: children.map { $0.command.name }))
  }
}
