/// Turns the words of a command line into the command to run.
struct Parser {
  enum Request {
    case run(any Command)
    case help
    case version
    /// A group was named, but none of its commands.
    case incomplete
  }

  /// The command reached so far, whose help an error points to.
  private(set) var path: CommandPath

  init(root: CommandPath) {
    path = root
  }

  mutating func parse(_ words: [String], variables: [String: String]) throws(UsageError) -> Request
  {
    let rest = try descend(through: words[...])
    let options = rest.prefix { $0 != "--" }
    if options.contains("--help") || options.contains("-h") { return .help }
    if options.contains("--version") { return .version }
    while let fallback = path.command.defaultSubcommand {
      path = try path.child(named: fallback.name)
    }
    guard path.children.isEmpty else { return .incomplete }

    let command = path.command.init()
    let parameters = CommandParameter.all(in: command)
    let given = try distribute(rest[...], among: parameters)
    for parameter in parameters {
      try parameter.resolve(given: given[parameter.label] ?? [], variables: variables)
    }
    return .run(command)
  }

  /// Follows the names of commands and returns the other words, so that options may come first.
  private mutating func descend(through words: ArraySlice<String>) throws(UsageError) -> [String] {
    var words = words
    var early: [String] = []
    while !path.children.isEmpty, words.first != "--", let word = words.popFirst() {
      guard let option = OptionWord(word) else {
        path = try path.child(named: word)
        continue
      }
      early.append(word)
      if ["--help", "-h", "--version"].contains(word) { continue }
      let parameter = try option.parameter(among: path.tree.flatMap(\.options))
      if parameter.kind == .option, option.value == nil, let value = words.popFirst() {
        early.append(value)
      }
    }
    return early + words
  }

  /// The words that each parameter was given, by its label.
  private func distribute(
    _ words: ArraySlice<String>, among parameters: [CommandParameter]
  ) throws(UsageError) -> [String: [String]] {
    var words = words
    var given: [String: [String]] = [:]
    var arguments = parameters.filter { $0.kind == .argument }[...]
    var acceptsOptions = true
    while let word = words.popFirst() {
      if acceptsOptions, word == "--" {
        acceptsOptions = false
      } else if acceptsOptions, let option = OptionWord(word) {
        let parameter = try option.parameter(among: parameters.filter { $0.kind != .argument })
        if let value = option.value ?? (parameter.kind == .flag ? "true" : nil) {
          given[parameter.label, default: []].append(value)
        } else if let value = words.popFirst(), !value.hasPrefix("--") {
          given[parameter.label, default: []].append(value)
        } else {
          throw UsageError("\(parameter.label) needs a value")
        }
      } else if let argument = arguments.first {
        given[argument.label, default: []].append(word)
        if !argument.content.isRepeatable { arguments.removeFirst() }
      } else {
        throw UsageError("unexpected argument '\(word)'")
      }
    }
    return given
  }
}

/// `--name`, `--name=value` or `-n`. A lone dash and a negative number are ordinary words.
private struct OptionWord {
  let spelling: String
  let value: String?

  init?(_ word: String) {
    guard word.hasPrefix("-"), let second = word.dropFirst().first, !second.isNumber, second != "."
    else { return nil }
    let parts = word.unicodeScalars.split(
      separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
    spelling = String(parts[0])
    value = parts.count > 1 ? String(parts[1]) : nil
  }

  func parameter(among options: [CommandParameter]) throws(UsageError) -> CommandParameter {
    let match = options.first { $0.label == spelling || $0.short.map { "-\($0)" } == spelling }
    if let match { return match }
    throw UsageError(
      "unknown option '\(spelling)'"
        + suggestion(for: spelling, among: options.map(\.label) + ["--help", "--version"]))
  }
}
