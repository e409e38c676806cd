import Foundation

/// A number as JSON spells it, so that no digit is lost. `1` and `1.0` are different spellings.
public struct JSONNumber: Hashable, Sendable, CustomStringConvertible {
  /// The number's text.
  public let description: String

  init(valid text: String) {
    description = text
  }

  /// Makes a number from its text. Nil unless that is a JSON number.
  public init?(_ text: String) {
    guard let number = try? JSONNode(parsing: Array(text.utf8)).numberText else { return nil }
    description = number
  }

  /// Makes a whole number.
  public init(_ value: Int) {
    description = String(value)
  }

  /// Makes the shortest number that reads back as `value`.
  ///
  /// JSON has no infinity or NaN: such a number has no `double`, and encoding it throws.
  public init(_ value: Double) {
    var writer = JSONWriter()
    writer.number(value)
    description = value.isFinite ? String(decoding: writer.bytes, as: UTF8.self) : "\(value)"
  }

  /// The nearest `Double`, if that is finite.
  public var double: Double? { read { $0.double } }
  /// The value, if it is whole and fits.
  public var int: Int? { read { $0.integer() } }

  var isValid: Bool { description.utf8.last?.isDigit == true }

  private func read<T>(_ body: (NumberText) -> T?) -> T? {
    var text = description
    return isValid ? text.withUTF8 { body(NumberText(bytes: $0)) } : nil
  }
}
