import RestMapping

/// The properties that a table has as columns of their own, such as `property.room`.
///
/// The `properties` column keeps whatever such a cell could not give back exactly.
package struct PropertyColumns: Sendable {
  package static let prefix = "property."
  package static let limit = 200

  private var known: Set<String> = []
  /// In the order in which they were met.
  package private(set) var names: [String] = []

  package init() {}

  package mutating func add(from beacon: Beacon) {
    for (name, value) in beacon.properties where names.count < Self.limit {
      let fitsHeader =
        name.utf8.count <= 80 && name.last?.isWhitespace == false
        && !name.utf8.contains { $0 < 0x20 }
      if fitsHeader, Self.fitsCell(value), known.insert(name).inserted { names.append(name) }
    }
  }

  /// Takes the values of these columns out of the beacon, but for those that are not text.
  func takeCells(from beacon: inout Beacon) -> [JSONValue?] {
    guard !names.isEmpty else { return [] }
    var rest = beacon.properties
    defer { beacon.properties = rest }
    return names.map { name in
      guard let value = rest[name], Self.fitsCell(value) else { return nil }
      if value.string != nil { rest[name] = nil }
      return value
    }
  }

  private static func fitsCell(_ value: JSONValue) -> Bool {
    switch value {
    case .string(let text): text.contains { $0.isLetter || $0.isNumber || $0.isPunctuation }
    case .number, .bool: true
    case .null, .array, .object: false
    }
  }
}
