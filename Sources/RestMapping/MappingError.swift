public import Foundation

/// Why JSON could not be read or written, and where.
public struct MappingError: Error, CustomStringConvertible, LocalizedError {
  /// A class of failure.
  public struct Kind: Hashable, Sendable, CustomStringConvertible {
    /// The name of the class, as it is spelled in Swift.
    public let description: String

    /// The text is not JSON.
    public static let syntax = Kind(description: "syntax")
    /// The text or value is nested more deeply than allowed.
    public static let tooDeep = Kind(description: "tooDeep")
    /// A required value is absent or null.
    public static let missing = Kind(description: "missing")
    /// A value is of the wrong type.
    public static let mismatch = Kind(description: "mismatch")
    /// A model refused a value, or JSON cannot express it.
    public static let invalid = Kind(description: "invalid")
  }

  /// The class of failure.
  public let kind: Kind
  /// The place in the JSON, such as `rows[41].value.major`. Empty for the text as a whole.
  public let path: String
  /// What was expected and what came.
  public let reason: String
  /// The error that a model threw, if it threw one of its own.
  public let underlying: (any Error)?

  /// The path and the reason, on one line.
  public var description: String { path.isEmpty ? reason : "\(path): \(reason)" }
  /// The same as `description`.
  public var errorDescription: String? { description }

  package init(
    _ kind: Kind, _ reason: String, at path: [any CodingKey] = [], underlying: (any Error)? = nil
  ) {
    self.kind = kind
    self.reason = reason.printable(limit: 400)
    self.underlying = underlying
    self.path = path.reduce(into: "") { text, key in
      if key is PathKey, let position = key.intValue {
        text += "[\(position)]"
      } else {
        text += (text.isEmpty ? "" : ".") + key.stringValue.printable(limit: 60)
      }
    }
  }

  /// Restates any error from decoding or encoding.
  package init(_ error: any Error) {
    switch error {
    case let error as MappingError:
      self = error
    case DecodingError.keyNotFound(let key, let context):
      self.init(.missing, "expected a value, found none", at: context.codingPath + [key])
    case DecodingError.valueNotFound(_, let context):
      self.init(.missing, context.debugDescription, at: context.codingPath)
    case DecodingError.typeMismatch(_, let context):
      self.init(.mismatch, context.debugDescription, at: context.codingPath)
    case DecodingError.dataCorrupted(let context):
      self.init(
        .invalid, context.debugDescription, at: context.codingPath,
        underlying: context.underlyingError)
    case EncodingError.invalidValue(_, let context):
      self.init(.invalid, context.debugDescription, at: context.codingPath)
    default:
      self.init(.invalid, "\(error)", underlying: error)
    }
  }
}

/// One step in a coding path: a member's name or an element's position.
struct PathKey: CodingKey {
  let stringValue: String
  let intValue: Int?

  init(_ name: String) { (stringValue, intValue) = (name, nil) }
  init(_ position: Int) { (stringValue, intValue) = (String(position), position) }
  init(stringValue: String) { self.init(stringValue) }
  init(intValue: Int) { self.init(intValue) }
}

extension String {
  /// The text on one line, safe for a log or terminal, and cut short after `limit` characters.
  package func printable(limit: Int) -> String {
    var result = ""
    for (position, scalar) in unicodeScalars.enumerated() {
      guard position < limit else { return result + "…" }
      switch scalar.properties.generalCategory {
      case .control, .format, .lineSeparator, .paragraphSeparator:
        result += scalar.escaped(asASCII: true)
      default:
        result.unicodeScalars.append(scalar)
      }
    }
    return result
  }
}
