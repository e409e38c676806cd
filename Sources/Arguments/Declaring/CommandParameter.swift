/// One declared option, flag or argument, and the value that parsing gave it.
///
/// Only the parser writes to it, before the command that owns it is handed to anyone.
package final class CommandParameter: @unchecked Sendable {
  enum Kind { case option, flag, argument }

  /// Where a value came from.
  package enum Source: Sendable { case commandLine, environment, declaration }

  let kind: Kind
  let name: String
  let help: String
  let short: Character?
  let placeholder: String
  let environment: String?
  let isSecret: Bool
  let isRequired: Bool
  let shownDefault: String?
  let content: any ParameterContent.Type
  private var value: (any ParameterContent)?
  package private(set) var source = Source.declaration

  init<Value: ParameterContent>(
    _ kind: Kind, name: String, help: String, default initial: Value?, short: Character? = nil,
    placeholder: String? = nil, environment: String? = nil, isSecret: Bool = false
  ) {
    self.kind = kind
    self.name = name
    self.help = help
    self.short = short
    self.placeholder = placeholder ?? name.uppercased()
    self.environment = environment
    self.isSecret = isSecret
    content = Value.self
    let fallback: Value? = initial ?? Value.whenAbsent
    value = fallback.map { $0 as any ParameterContent }
    isRequired = fallback == nil
    shownDefault = kind == .flag || isSecret ? nil : initial.flatMap { Self.spelling(of: $0) }
  }

  /// The parameters of a command or option group, in the order declared.
  static func all(in owner: Any) -> [CommandParameter] {
    Mirror(reflecting: owner).children.flatMap { child -> [CommandParameter] in
      if let wrapper = child.value as? any ParameterWrapper { return [wrapper.projectedValue] }
      return child.value is any OptionGroup ? all(in: child.value) : []
    }
  }

  /// How messages name it: `--port` or `FILE`.
  var label: String { kind == .argument ? name : "--\(name)" }

  /// How the user gave it: by its label, or by its variable.
  package var origin: String { source == .environment ? environment ?? label : label }

  /// Whether a shell should offer file names for its value.
  var takesPath: Bool { ["FILE", "DIR", "PATH"].contains { placeholder.contains($0) } }

  func read<Value>() -> Value {
    guard let value, let typed = value as? Value else {
      preconditionFailure("\(label) was read before the command line was parsed")
    }
    return typed
  }

  /// Takes the words given on the command line, or else those of its variable.
  func resolve(given: [String], variables: [String: String]) throws(UsageError) {
    if !given.isEmpty {
      source = .commandLine
      try assign(given)
    } else if let environment, let text = variables[environment], !text.isEmpty {
      let list = text.split { $0 == "," || $0.isWhitespace }.map(String.init)
      source = .environment
      try assign(content.isRepeatable ? list : [text])
    } else if isRequired {
      throw UsageError("\(label) is missing" + (environment.map { " (or set \($0))" } ?? ""))
    }
  }

  private func assign(_ words: [String]) throws(UsageError) {
    do {
      value = try content.init(arguments: words)
    } catch {
      // The cause may quote the value, so a secret's is left out too.
      guard !isSecret else { throw UsageError("the value of \(origin) is not valid") }
      let culprit = words.first { (try? content.init(arguments: [$0])) == nil } ?? ""
      throw UsageError("\(origin) cannot be '\(culprit)': \(cause(of: error))")
    }
  }

  private static func spelling(of value: Any) -> String? {
    if let named = value as? any RawRepresentable { return "\(named.rawValue)" }
    let mirror = Mirror(reflecting: value)
    let isContainer = mirror.displayStyle == .optional || mirror.displayStyle == .collection
    let text =
      isContainer
      ? mirror.children.compactMap { spelling(of: $0.value) }.joined(separator: ", ") : "\(value)"
    return text.isEmpty ? nil : text
  }
}
