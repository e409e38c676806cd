import BeaconRegistry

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
  static func schema(ofAllIn snapshot: Snapshot) -> Schema {
    let columns = snapshot.propertyTypes(limit: mostOwnColumns).map { name, types in
      let schema: Schema =
        switch types {
        case [.boolean]: .boolean
        case [.integer]: .integer
        case [.number], [.integer, .number]: .number
        case [.text]: .string
        default: .anyOf(.string, .number, .boolean)
        }
      return (name: column(forProperty: name), schema: schema)
    }
    return schema(adding: columns.sorted { $0.name < $1.name }.map { ($0.name + "?", $0.schema) })
  }
}
