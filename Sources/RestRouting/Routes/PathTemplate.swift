import Foundation

/// A path with properties of a value in it, such as `"users/\(\.login)/repos"`.
///
/// Each value is escaped, so it stays within its segment. Nil, empty, `.` and `..` are refused.
public struct PathTemplate<Input>: Sendable, ExpressibleByStringInterpolation {
  /// Collects the pieces of a template.
  public struct StringInterpolation: StringInterpolationProtocol, Sendable {
    fileprivate var pieces: [@Sendable (Input) throws -> String] = []

    /// Starts a template.
    public init(literalCapacity: Int, interpolationCount: Int) {}

    /// Adds fixed text.
    public mutating func appendLiteral(_ literal: String) {
      pieces.append { _ in literal }
    }

    /// Adds a property.
    public mutating func appendInterpolation<Value: CustomStringConvertible & SendableMetatype>(
      _ property: any KeyPath<Input, Value> & Sendable
    ) {
      pieces.append { try segment($0[keyPath: property]) }
    }

    /// Adds a property that may be nil, such as the id of a value that has not been posted yet.
    public mutating func appendInterpolation<Value: CustomStringConvertible & SendableMetatype>(
      _ property: any KeyPath<Input, Value?> & Sendable
    ) {
      pieces.append { try segment($0[keyPath: property]) }
    }
  }

  private let pieces: [@Sendable (Input) throws -> String]

  /// Makes a fixed path.
  public init(stringLiteral path: String) {
    pieces = [{ _ in path }]
  }

  /// Makes a path with properties in it.
  public init(stringInterpolation: StringInterpolation) {
    pieces = stringInterpolation.pieces
  }

  /// The path for a value.
  public func path(for input: Input) throws -> String {
    try pieces.map { try $0(input) }.joined()
  }
}

private func segment(_ value: (some CustomStringConvertible)?) throws -> String {
  guard let value else { throw RequestError("a value for the path is nil") }
  let text = (value as? UUID)?.uuidString.lowercased() ?? value.description
  guard !["", ".", ".."].contains(text) else {
    throw RequestError("\"\(text)\" cannot be a value in a path")
  }
  return PercentEncoding.encode(text)
}
