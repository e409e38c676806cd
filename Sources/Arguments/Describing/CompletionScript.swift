import Foundation

/// Shell functions that complete a program's commands, options and values.
struct CompletionScript {
  let root: CommandPath

  var bash: String {
    """
    _\(root.title)() {
      local typed=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD-1]}
      local command=\(root.title) word offers='' files=''
      # Bash splits --name=value into three words.
      if [[ $typed == = ]]; then typed=''; fi
      if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD-2]}; fi
      for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    \(choosingOffers)
      COMPREPLY=()
      for word in $offers; do
        if [[ $word == "$typed"* ]]; then COMPREPLY+=("$word"); fi
      done
      if [[ -n $files ]]; then compopt -o default 2>/dev/null || true; fi
    }
    complete -F _\(root.title) \(root.title)

    """
  }

  var zsh: String {
    """
    #compdef \(root.title)
    _\(root.title)() {
      local typed=${words[CURRENT]} previous=${words[CURRENT-1]}
      local command=\(root.title) word offers='' files=''
      if [[ $typed == --*=* ]]; then
        previous=${typed%%=*}
        compset -P 1 '*='
      fi
      for word in "${(@)words[2,CURRENT-1]}"; do
    \(choosingOffers)
      compadd -- ${=offers}
      if [[ -n $files ]]; then _files; fi
    }
    if [[ ${funcstack[1]} == _\(root.title) ]]; then _\(root.title); else compdef _\(root.title) \(root.title); fi

    """
  }

  /// The part that both shells read alike: it finds the command, then sets `offers` and `files`.
  private var choosingOffers: String {
    let paths = root.tree
    return """
          case "$command $word" in
            \(paths.dropFirst().map { quoted($0.title) }.joined(separator: "|"))) command="$command $word" ;;
          esac
        done
        case "$command:$previous:$typed" in
      \(paths.flatMap(cases).map { "    \($0) ;;" }.joined(separator: "\n"))
        esac
      """
  }

  private func cases(for path: CommandPath) -> [String] {
    let values = path.options.filter { $0.kind == .option }.map { option in
      let spellings = [option.label] + (option.short.map { ["-\($0)"] } ?? [])
      let patterns = spellings.map { quoted("\(path.title):\($0):") + "*" }
      return patterns.joined(separator: "|") + ") "
        + offer(option.content.choices, option.takesPath)
    }
    let commands = (path.command is HelpCommand.Type ? root : path).children.map { $0.command.name }
    let words = commands + path.arguments.flatMap { $0.content.choices }
    let start = quoted("\(path.title):")
    return values + [
      "\(start)*:-*) " + offer(path.options.map(\.label) + ["--help"], false),
      "\(start)*) " + offer(words, path.arguments.contains(where: \.takesPath)),
    ]
  }

  private func offer(_ words: [String], _ offersFiles: Bool) -> String {
    "offers=" + quoted(words.joined(separator: " ")) + (offersFiles ? " files=yes" : "")
  }

  private func quoted(_ text: String) -> String {
    "'" + text.replacingOccurrences(of: "'", with: #"'\''"#) + "'"
  }
}
