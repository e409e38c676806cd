import Foundation

/// A statement in which every interpolated value is a bound parameter.
///
/// ```swift
/// let filter: SQL = "name = \(name)"
/// try connection.query("SELECT id FROM \(unsafe: table) WHERE \(filter) AND id = ANY(\(ids))")
/// ```
package struct SQL: ExpressibleByStringInterpolation, StringInterpolationProtocol, Sendable {
  /// The text around the parameters: one more piece than there are parameters.
  private var pieces = [""]
  private(set) var parameters: [BoundValue] = []

  package init(stringLiteral text: String) {
    pieces = [text]
  }

  package init(stringInterpolation: SQL) {
    self = stringInterpolation
  }

  package init(literalCapacity: Int, interpolationCount: Int) {}

  package mutating func appendLiteral(_ text: String) {
    pieces[pieces.count - 1] += text
  }

  /// Binds a value, or NULL for nil.
  package mutating func appendInterpolation<Value: PostgresValue>(_ value: Value?) {
    var parameter = BoundValue(type: Value.postgresType)
    value.encode(into: &parameter)
    parameters.append(parameter)
    pieces.append("")
  }

  /// Adds text as it is. It must never come from a user.
  package mutating func appendInterpolation(unsafe text: String) {
    appendLiteral(text)
  }

  /// Splices in another statement with its parameters.
  package mutating func appendInterpolation(_ other: SQL) {
    appendLiteral(other.pieces[0])
    pieces += other.pieces.dropFirst()
    parameters += other.parameters
  }

  /// The name to prepare it under, given that of its kind.
  func variant(of name: String) -> String {
    parameters.isEmpty
      ? name : "\(name)_\(parameters.reduce(0 as UInt32) { $0 &* 31 &+ $1.type.oid })"
  }

  /// Throws if it cannot be sent.
  func check() throws(PostgresError) {
    guard parameters.count <= UInt16.max else {
      throw PostgresError("a statement can have at most 65,535 parameters")
    }
    for (index, parameter) in parameters.enumerated() {
      if let refusal = parameter.refusal { throw PostgresError("$\(index + 1): \(refusal)") }
    }
    guard !pieces.contains(where: { strlen($0) < $0.utf8.count }) else {
      throw PostgresError("the statement holds a NUL character")
    }
  }

  /// The statement with `$1`, `$2` and so on in place of its values.
  package var text: String {
    pieces.indices.dropFirst().reduce(into: pieces[0]) { $0 += "$\($1)\(pieces[$1])" }
  }
}
