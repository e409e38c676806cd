import Foundation

/// The help of every command of a program, as one Markdown page.
struct MarkdownReference {
  let root: CommandPath

  var text: String {
    root.tree.flatMap(blocks).filter { !$0.isEmpty }.joined(separator: "\n\n") + "\n"
  }

  private func blocks(for path: CommandPath) -> [String] {
    let command = path.command
    let commands = path.children.map {
      ("[`\($0.command.name)`](#\($0.words.joined(separator: "-")))", $0.command.summary)
    }
    let parameters = (path.arguments + path.options).map {
      ("`\($0.synopsisWithShort)`", $0.explanation)
    }
    return [
      "\(path.isRoot ? "#" : "##") \(path.title)", command.summary, code([path.synopsis]),
      command.details, table("Command", commands), table("Parameter", parameters),
      code(command.examples),
    ]
  }

  private func code(_ lines: [String]) -> String {
    lines.isEmpty ? "" : (["```sh"] + lines + ["```"]).joined(separator: "\n")
  }

  private func table(_ heading: String, _ rows: [(String, String)]) -> String {
    guard !rows.isEmpty else { return "" }
    return ([(heading, "Meaning"), ("---", "---")] + rows).map { term, meaning in
      let cells = [term, meaning].map { $0.replacingOccurrences(of: "|", with: "\\|") }
      return "| \(cells[0]) | \(cells[1]) |"
    }.joined(separator: "\n")
  }
}
