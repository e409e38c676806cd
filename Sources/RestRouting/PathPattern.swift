/// A path such as `v1/beacons/{id}`, which a client prints and a server matches.
package struct PathPattern: Hashable, Sendable, ExpressibleByStringLiteral {
  package enum Segment: Hashable, Sendable {
    case literal(String)
    case placeholder(String)
  }

  package let segments: [Segment]

  package init(stringLiteral text: String) {
    segments = text.split(separator: "/").map {
      $0.first == "{" ? .placeholder(String($0.dropFirst().dropLast())) : .literal(String($0))
    }
  }

  package var placeholders: [String] {
    segments.compactMap { if case .placeholder(let name) = $0 { name } else { nil } }
  }

  /// The pattern as OpenAPI writes it.
  package var template: String {
    "/" + joined { "{\($0)}" }
  }

  /// The escaped path, with one value for each placeholder.
  package func print(_ values: [String]) -> String {
    var rest = values.makeIterator()
    return joined { _ in PercentEncoding.encode(rest.next() ?? "") }
  }

  /// The value of each placeholder, or nil if `path` is some other path.
  package func match(_ path: [String]) -> [String]? {
    guard path.count == segments.count else { return nil }
    var values: [String] = []
    for (segment, text) in zip(segments, path) {
      switch segment {
      case .literal(let literal): if literal != text { return nil }
      case .placeholder: values.append(text)
      }
    }
    return values
  }

  private func joined(placeholder: (String) -> String) -> String {
    let parts = segments.map { segment in
      switch segment {
      case .literal(let text): text
      case .placeholder(let name): placeholder(name)
      }
    }
    return parts.joined(separator: "/")
  }
}
