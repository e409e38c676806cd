import Foundation

/// What an option or argument can hold: an `ArgumentValue`, an optional one or an array of them.
package protocol ParameterContent: Sendable {
  /// The words that help and completions offer, if the values are few.
  static var choices: [String] { get }
  /// The value of a parameter that was not given, or nil if it must be.
  static var whenAbsent: Self? { get }
  static var isRepeatable: Bool { get }
  init(arguments: [String]) throws
}

/// A value that is read from one word of a command line.
package protocol ArgumentValue: ParameterContent {
  /// Throws an error that says what was expected, such as `UsageError("expected a number")`.
  init(argument: String) throws
}

extension ArgumentValue {
  package static var choices: [String] { [] }
  package static var whenAbsent: Self? { nil }
  package static var isRepeatable: Bool { false }

  package init(arguments: [String]) throws {
    try self.init(argument: arguments.last ?? "")
  }
}

extension Optional: ParameterContent where Wrapped: ArgumentValue {
  package static var choices: [String] { Wrapped.choices }
  package static var whenAbsent: Self? { .some(nil) }
  package static var isRepeatable: Bool { false }

  package init(arguments: [String]) throws {
    self = try arguments.last.map(Wrapped.init(argument:))
  }
}

extension Array: ParameterContent where Element: ArgumentValue {
  package static var choices: [String] { Element.choices }
  package static var whenAbsent: Self? { [] }
  package static var isRepeatable: Bool { true }

  package init(arguments: [String]) throws {
    self = try arguments.map(Element.init(argument:))
  }
}

extension ArgumentValue where Self: RawRepresentable & CaseIterable, RawValue == String {
  package static var choices: [String] { allCases.map(\.rawValue) }

  package init(argument: String) throws {
    guard let value = Self(rawValue: argument) ?? Self(rawValue: argument.lowercased()) else {
      throw UsageError("expected one of \(Self.choices.joined(separator: ", "))")
    }
    self = value
  }
}

extension ArgumentValue where Self: FixedWidthInteger {
  package init(argument: String) throws {
    guard let value = Self(argument.asTypedNumber, radix: 10) else {
      let range = Self.bitWidth < 64 || !Self.isSigned ? " from \(Self.min) to \(Self.max)" : ""
      throw UsageError("expected a whole number\(range)")
    }
    self = value
  }
}

extension Int: ArgumentValue {}
extension UInt16: ArgumentValue {}
extension UInt64: ArgumentValue {}

extension String: ArgumentValue {
  package init(argument: String) {
    self = argument
  }

  /// Numbers pasted from a page come with spaces around them and a typographic minus.
  fileprivate var asTypedNumber: String {
    trimmingCharacters(in: .whitespacesAndNewlines).replacingOccurrences(of: "\u{2212}", with: "-")
  }
}

extension Double: ArgumentValue {
  package init(argument: String) throws {
    guard let value = Double(argument.asTypedNumber), value.isFinite else {
      throw UsageError(
        argument.contains(",") ? "expected a number with a decimal point" : "expected a number")
    }
    self = value
  }
}

extension Bool: ArgumentValue {
  package init(argument: String) throws {
    switch argument.lowercased() {
    case "true", "yes", "on", "1": self = true
    case "false", "no", "off", "0": self = false
    default: throw UsageError("expected true or false")
    }
  }
}
