import Foundation

/// What `--help` prints for one command.
struct HelpPage {
  let path: CommandPath
  private let width = 80

  var text: String {
    let command = path.command
    let builtIn = [("-h, --help", "Show this help."), ("--version", "Show the version.")]
    let examples = command.examples.map { "  \($0)" }
    let sections: [[String]] = [
      wrap(command.summary, to: width),
      ["Usage: \(path.synopsis)"],
      command.details.components(separatedBy: "\n").flatMap { wrap($0, to: width) },
      table("Commands", path.children.map { ($0.command.name, $0.command.summary) }),
      table("Arguments", path.arguments.map { ($0.synopsis, $0.explanation) }),
      table("Options", path.options.map { ($0.synopsisWithShort, $0.explanation) } + builtIn),
      examples.isEmpty ? [] : ["Examples:"] + examples,
      path.children.isEmpty ? [] : ["See '\(path.title) COMMAND --help' for a command's options."],
    ]
    return sections.map { $0.joined(separator: "\n") }.filter { !$0.isEmpty }
      .joined(separator: "\n\n") + "\n"
  }

  private func table(_ heading: String, _ rows: [(term: String, meaning: String)]) -> [String] {
    guard let longest = rows.map(\.term.count).max() else { return [] }
    let indent = min(longest + 4, 28)
    var lines = ["\(heading):"]
    for (term, meaning) in rows {
      var margin = "  \(term)"
      if margin.count + 2 > indent {
        lines.append(margin)
        margin = ""
      }
      for line in wrap(meaning, to: width - indent) {
        lines.append(margin + String(repeating: " ", count: indent - margin.count) + line)
        margin = ""
      }
    }
    return lines
  }

  private func wrap(_ text: String, to width: Int) -> [String] {
    guard text.count > width else { return [text] }
    var lines: [String] = []
    for word in text.split(separator: " ") {
      if let last = lines.last, last.count + word.count < width {
        lines[lines.count - 1] += " \(word)"
      } else {
        lines.append(String(word))
      }
    }
    return lines
  }
}

extension CommandPath {
  var synopsis: String {
    guard children.isEmpty else {
      return title + (command.defaultSubcommand == nil ? " COMMAND" : " [COMMAND]") + " [OPTIONS]"
    }
    let positional = arguments.map { $0.isRequired ? $0.synopsis : "[\($0.synopsis)]" }
    let required = options.filter(\.isRequired).map(\.synopsis)
    let optional = options.allSatisfy(\.isRequired) ? [] : ["[OPTIONS]"]
    return (words + positional + required + optional).joined(separator: " ")
  }
}

extension CommandParameter {
  var synopsis: String {
    switch kind {
    case .flag: label
    case .option: "\(label) \(placeholder)"
    case .argument: content.isRepeatable ? "\(name)..." : name
    }
  }

  var synopsisWithShort: String { (short.map { "-\($0), " } ?? "") + synopsis }

  var explanation: String {
    let choices = content.choices
    let sentences: [String?] = [
      help,
      choices.isEmpty ? nil : "One of \(choices.joined(separator: ", ")).",
      kind == .option && content.isRepeatable ? "May be repeated." : nil,
      shownDefault.map { "Default: \($0)." },
      environment.map { "Variable: \($0)." },
    ]
    return sentences.compactMap { $0 }.joined(separator: " ")
  }
}
