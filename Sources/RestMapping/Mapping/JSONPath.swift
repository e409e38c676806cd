import Foundation

/// A parsed key path. `Mapping` describes the syntax.
struct JSONPath: Sendable {
  enum Step: Hashable {
    case key(String)
    case ownKey
    case operation(CollectionOperator)
  }

  let text: String
  let steps: [Step]

  init(_ text: String) {
    var parts = [(name: "", isLiteral: false)]
    var rest = text.unicodeScalars.makeIterator()
    while let scalar = rest.next() {
      if scalar == "." {
        parts.append(("", false))
      } else {
        if scalar == "\\" { parts[parts.count - 1].isLiteral = true }
        parts[parts.count - 1].name.unicodeScalars
          .append(scalar == "\\" ? rest.next() ?? scalar : scalar)
      }
    }
    self.text = text
    // Any other name that starts with `@` is a key, such as JSON-LD's `@id`.
    steps = parts.compactMap { name, isLiteral in
      if isLiteral { return .key(name) }
      if name == "@self" || text.isEmpty { return nil }
      if name == "@key" { return .ownKey }
      return CollectionOperator(rawValue: name).map(Step.operation) ?? .key(name)
    }
  }

  /// The keys of the nested objects that put a value at this path.
  func writableKeys() throws -> [String] {
    try steps.map { step in
      guard case .key(let name) = step else {
        throw MappingError(.invalid, "nothing can be written at \(text)")
      }
      return name
    }
  }

  /// The value at this path. Nil if a key is absent, or there is a null on the way.
  func resolve(from node: JSONNode) throws -> JSONNode? {
    try resolve(steps[...], from: node)
  }

  private func resolve(_ steps: ArraySlice<Step>, from node: JSONNode) throws -> JSONNode? {
    guard let step = steps.first else { return node }
    let rest = steps.dropFirst()
    let next: JSONNode?
    switch (step, node.kind) {
    case (.ownKey, _):
      next = node.key
    case (_, .null):
      next = nil
    case (.key(let name), .object):
      next = node[name]
    case (.key(let name), .array):
      guard let position = Int(name), position >= 0 else {
        // Keys apply to each element; an operator after them applies to what they collected.
        let keys = steps.prefix { if case .key = $0 { true } else { false } }
        let collected = try JSONNode(collect(keys, from: node), derivedFrom: node, by: name)
        return try resolve(steps.dropFirst(keys.count), from: collected)
      }
      next = node.elements.dropFirst(position).first { _ in true }
    case (.operation(let operation), .array):
      return try operation.apply(to: collect(rest, from: node), from: node)
    case (.operation(.count), .object):
      return try JSONNode(derivedFrom: node, by: "@count") { $0.number(node.count) }
    case (.key, _):
      throw node.mismatch("an object")
    case (.operation, _):
      throw node.mismatch("an array")
    }
    return try next.flatMap { try resolve(rest, from: $0) }
  }

  private func collect(_ steps: ArraySlice<Step>, from array: JSONNode) throws -> [JSONNode] {
    try array.elements.compactMap { try resolve(steps, from: $0) }
      .filter { steps.isEmpty || $0.kind != .null }
  }
}

extension JSONNode {
  /// Makes a value that is not in the source, but whose errors say where it came from.
  init(derivedFrom node: JSONNode, by step: String, _ write: (inout JSONWriter) -> Void) throws {
    var writer = JSONWriter()
    write(&writer)
    try self.init(parsing: writer.bytes, maxDepth: .max, origin: node.path + [PathKey(step)])
  }

  init(_ elements: [JSONNode], derivedFrom node: JSONNode, by step: String) throws {
    try self.init(derivedFrom: node, by: step) { $0.array(elements) { $0.raw($1.bytes) } }
  }

  func mismatch(_ expectation: String, type: Any.Type = JSONValue.self) -> DecodingError {
    let context = DecodingError.Context(
      codingPath: path, debugDescription: "expected \(expectation), found \(summary)")
    return kind == .null ? .valueNotFound(type, context) : .typeMismatch(type, context)
  }
}
