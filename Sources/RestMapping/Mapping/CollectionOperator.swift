import Foundation

/// The operators of key-value coding, which reduce an array to a value.
enum CollectionOperator: String {
  case count = "@count"
  case sum = "@sum"
  case average = "@avg"
  case minimum = "@min"
  case maximum = "@max"
  case unionOfObjects = "@unionOfObjects"
  case distinctUnionOfObjects = "@distinctUnionOfObjects"
  case unionOfArrays = "@unionOfArrays"
  case distinctUnionOfArrays = "@distinctUnionOfArrays"

  /// Only `@count` counts nulls. An empty array has no average, minimum or maximum.
  func apply(to elements: [JSONNode], from array: JSONNode) throws -> JSONNode? {
    let values = elements.filter { $0.kind != .null }
    switch self {
    case .count:
      return try JSONNode(derivedFrom: array, by: rawValue) { $0.number(elements.count) }
    case .sum, .average:
      if self == .average, values.isEmpty { return nil }
      let total = try values.reduce(Decimal.zero) { try $0 + Self.decimal($1) }
      guard total.isFinite else { throw array.mismatch("numbers small enough to add") }
      let result = self == .sum ? total : total / Decimal(values.count)
      return try JSONNode(derivedFrom: array, by: rawValue) { $0.raw(result.description.utf8) }
    case .minimum:
      return try values.min(by: Self.precedes)
    case .maximum:
      return try values.max(by: Self.precedes)
    case .unionOfObjects, .distinctUnionOfObjects:
      return try union(of: values, from: array)
    case .unionOfArrays, .distinctUnionOfArrays:
      if let other = values.first(where: { $0.kind != .array }) { throw other.mismatch("an array") }
      return try union(of: values.flatMap { $0.elements }, from: array)
    }
  }

  private func union(of values: [JSONNode], from array: JSONNode) throws -> JSONNode {
    var seen: Set<JSONValue> = []
    let keepsRepeats = self == .unionOfObjects || self == .unionOfArrays
    let kept = values.filter { keepsRepeats || seen.insert($0.value).inserted }
    return try JSONNode(kept, derivedFrom: array, by: rawValue)
  }

  /// Decimal arithmetic keeps prices and large identifiers exact.
  private static func decimal(_ node: JSONNode) throws -> Decimal {
    guard let value = node.decimal else { throw node.mismatch("a number") }
    return value
  }

  private static func precedes(_ first: JSONNode, _ second: JSONNode) throws -> Bool {
    guard let first = first.string, let second = second.string else {
      return try decimal(first) < decimal(second)
    }
    guard let firstDate = ISO8601.date(from: first), let secondDate = ISO8601.date(from: second)
    else { return first < second }
    return firstDate < secondDate
  }
}
