import BeaconContract
import BeaconRegistry
import RestMapping
import RestRouting

extension Feature {
  /// Well within what GeoPackage and PostgreSQL allow a table.
  private static let mostOwnColumns = 500

  static func schema(adding ownColumns: [Schema.Member] = []) -> Schema {
    .object([
      "type": .choice(["Feature"]), "id": .beaconID, "geometry": .point,
      "properties": .object(members: columns + ownColumns).allowingOthers,
      "links?": .array(.link),
    ])
  }

  /// With the owners' properties too. Without it, GDAL drops those that its first page lacks.
  static func schema(ofAllIn snapshot: Snapshot) throws -> Schema {
    var types: [String: ColumnType] = [:]
    for status in [nil, Beacon.Status.retired] {
      var query = try FeatureQuery(pathValues: [], query: [:]).page
      query.filter.status = status
      query.limit = Limits.pageRows
      repeat {
        try Task.checkCancellation()
        let (matches, cursor) = snapshot.page(query)
        for match in matches {
          for (name, value) in ownColumns(of: match.entry) {
            guard let type = ColumnType(value), types[name] != nil || types.count < mostOwnColumns
            else { continue }
            types[name] = type.widened(toHold: types[name] ?? type)
          }
        }
        query.after = cursor
      } while query.after != nil
    }
    return schema(adding: types.sorted { $0.key < $1.key }.map { ($0.key + "?", $0.value.schema) })
  }
}

private enum ColumnType {
  case boolean, integer, number, text, mixed

  init?(_ value: JSONValue) {
    switch value {
    case .null: return nil
    case .bool: self = .boolean
    // GDAL reads a schema's integer as 32 bits wide.
    case .number: self = value.int.flatMap(Int32.init(exactly:)) == nil ? .number : .integer
    case .string, .array, .object: self = .text
    }
  }

  func widened(toHold other: Self) -> Self {
    self == other ? self : Set([self, other]) == [.integer, .number] ? .number : .mixed
  }

  var schema: Schema {
    switch self {
    case .boolean: .boolean
    case .integer: .integer
    case .number: .number
    case .text: .string
    case .mixed: .anyOf(.string, .number, .boolean)
    }
  }
}
