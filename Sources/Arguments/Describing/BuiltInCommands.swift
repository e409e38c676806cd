/// A command that every program has, and that prints something about the program itself.
protocol BuiltInCommand: CommandGroup {
  func text(about root: CommandPath) throws -> String
}

struct HelpCommand: BuiltInCommand {
  static let name = "help"
  static let summary = "Show how to use a command."

  @Argument("COMMAND", "The command to explain.") var names: [String]
  @Flag("markdown", "Print the reference of all commands as Markdown.") var isMarkdown: Bool

  func text(about root: CommandPath) throws -> String {
    if isMarkdown { return MarkdownReference(root: root).text }
    return HelpPage(path: try names.reduce(root) { try $0.child(named: $1) }).text
  }
}

struct CompletionsCommand: BuiltInCommand {
  enum Shell: String, CaseIterable, ArgumentValue { case bash, zsh }

  static let name = "completions"
  static let summary = "Print a script that completes commands and options in a shell."
  static let details = "Have the shell's start-up file source what this prints."

  @Argument("SHELL", "The shell to write for.") var shell: Shell

  func text(about root: CommandPath) -> String {
    switch shell {
    case .bash: CompletionScript(root: root).bash
    case .zsh: CompletionScript(root: root).zsh
    }
  }
}
