package import Foundation
import RestMapping
package import RestRouting

/// One query parameter: its name, what it takes and what it means. A class, since each look at
/// a query would copy it.
package final class Parameter: Sendable {
  package enum Kind: Sendable {
    case text, time, uuid, boolean, box
    case integer(ClosedRange<Int>)
    case number(ClosedRange<Double>)
    case choice([String])
  }

  package let name: String
  package let kind: Kind
  package let summary: String
  package let isRequired: Bool

  package init(_ name: String, _ kind: Kind, required: Bool = false, _ summary: String) {
    self.name = name
    self.kind = kind
    self.summary = summary
    isRequired = required
  }

  /// A name that ends with this stands for many, such as `property.room`.
  private static let placeholder = "NAME"

  /// What the caller wrote in place of the placeholder. Nil for another parameter.
  func ownName(in given: String) -> String? {
    let stem = name.utf8.dropLast(Self.placeholder.count)
    guard name.hasSuffix(Self.placeholder), given.utf8.starts(with: stem) else { return nil }
    return String(decoding: given.utf8.dropFirst(stem.count), as: UTF8.self)
  }

  func name(for ownName: String) -> String { name.dropLast(Self.placeholder.count) + ownName }
}

/// Reading a parameter checks it against its declaration, and an error names it.
extension Query {
  package subscript(parameter: Parameter) -> String? {
    get { self[parameter.name] }
    set { self[parameter.name] = newValue }
  }

  package func value<Value>(
    _ parameter: Parameter, _ parse: (String) throws -> Value
  ) throws(InvalidValue) -> Value? {
    do {
      return try self[parameter].map(parse)
    } catch {
      throw InvalidValue("parameter \(parameter.name): \(error)")
    }
  }

  package func integer(_ parameter: Parameter) throws(InvalidValue) -> Int? {
    let range = if case .integer(let range) = parameter.kind { range } else { 0...Int.max }
    return try value(parameter) { text in
      guard let number = Int(text), range.contains(number) else {
        let end = range.upperBound == .max ? "up" : "to \(range.upperBound)"
        throw InvalidValue("\(text.quoted) is not a whole number from \(range.lowerBound) \(end)")
      }
      return number
    }
  }

  package func number(_ parameter: Parameter) throws(InvalidValue) -> Double? {
    try value(parameter) { text in
      guard let number = Double(decimal: text) else {
        throw InvalidValue("\(text.quoted) is not a number")
      }
      if case .number(let range) = parameter.kind, !range.contains(number) {
        throw InvalidValue("\(number) is outside \(range.lowerBound) to \(range.upperBound)")
      }
      return number
    }
  }

  package func boolean(_ parameter: Parameter) throws(InvalidValue) -> Bool? {
    try value(parameter) { text in
      // Python prints `True`, which CouchDB accepts.
      guard let flag = Bool(text.lowercased()) else {
        throw InvalidValue("\(text.quoted) is not true or false")
      }
      return flag
    }
  }

  package func choice(_ parameter: Parameter) throws(InvalidValue) -> String? {
    try value(parameter) { text in
      if case .choice(let choices) = parameter.kind, !choices.contains(text) {
        throw InvalidValue("\(text.quoted) is not one of \(choices.joined(separator: ", "))")
      }
      return text
    }
  }

  package func time(_ parameter: Parameter) throws(InvalidValue) -> Date? {
    try value(parameter) { text in
      // The `+` of a zone such as +01:00 arrives as a space unless its sender escaped it.
      let withPlus = text.lastIndex(of: " ").map { text[..<$0] + "+" + text[$0...].dropFirst() }
      guard
        let date = ISO8601.date(from: text) ?? withPlus.flatMap({ ISO8601.date(from: String($0)) })
      else {
        throw InvalidValue("\(text.quoted) is not a time such as 2026-03-01T10:00:00Z")
      }
      return date
    }
  }
}
