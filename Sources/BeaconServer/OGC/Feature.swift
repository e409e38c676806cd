import BeaconContract
import BeaconRegistry
import RestMapping

/// A beacon's row as a GeoJSON feature that fits a table: no column holds a list or an object.
struct Feature {
  static let mediaType = "application/geo+json"

  private static let fields = BeaconField.all.filter { $0 != .properties }

  /// Every feature has all of these, since clients learn a layer's columns from its first page.
  static let columns: [Schema.Member] = fields.flatMap { field -> [Schema.Member] in
    let schema: Schema =
      switch field.kind {
      case .text, .label, .choice, .flags, .object: .string
      case .integer: .integer
      case .number, .point: .number
      case .time: .time
      case .boolean: .boolean
      }
    let isNeverNull = field.isInEveryRow || field == .source || field.kind == .boolean
    let own = field.columnNames.map { ($0, isNeverNull ? schema : schema.orNull) }
    return own
      + (field == .name ? [("uuid", .string), ("major", .integer), ("minor", .integer)] : [])
  }

  /// With the names that GDAL and GeoPackage give to columns of their own.
  private static let takenNames = Set(columns.map(\.key) + ["", "id", "fid", "geom", "geometry"])
  private static let prefix = "properties_"

  private let beacon: Beacon

  init(_ entry: BeaconEntry) {
    beacon = entry.row
  }

  /// A name that no other column has.
  static func column(forProperty name: String) -> String {
    takenNames.contains(name.lowercased()) || name.hasPrefix(prefix) ? prefix + name : name
  }

  func write(to writer: inout JSONWriter, links: JSONValue? = nil) {
    writer.raw(#"{"type":"Feature","id":"#)
    writer.string(beacon.id.description)
    writer.raw(#","geometry":{"type":"Point","coordinates":"#)
    writer.value(beacon.coordinate.map { FieldValue.point($0).json } ?? .null)
    writer.raw(#"},"properties":"#)
    let own = beacon.properties.map { name, value -> (String, JSONValue) in
      let isNested = value.array != nil || value.object != nil
      return (Self.column(forProperty: name), isNested ? .string(value.description) : value)
    }
    let cells = Array(zip(Self.columns.map(\.key), Self.fields.flatMap(cells))) + own
    writer.object(cells.lazy.map { (key: $0, value: $1) }) { $0.value($1) }
    if let links {
      writer.raw(#","links":"#)
      writer.value(links)
    }
    writer.raw("}")
  }

  private func cells(of field: BeaconField) -> [JSONValue] {
    /// Writes 4 as `4.0`, or a client that guesses types would cut the fractions off later rows.
    func real(_ number: Double) -> JSONValue {
      JSONNumber(number.description).map(JSONValue.number) ?? .null
    }
    return switch beacon[field] {
    case nil: field.columnNames.map { _ in field.kind == .boolean ? false : .null }
    case .number(let number): [real(number)]
    case .point(let point): [real(point.longitude), real(point.latitude)]
    case let value? where field == .name:
      [value.cell] + ["uuid", "major", "minor"].compactMap(beacon.cell)
    case let value?: [value.cell]
    }
  }
}

extension BeaconField {
  /// A point such as `heard_at` takes two: `heard_longitude` and `heard_latitude`.
  fileprivate var columnNames: [String] {
    kind == .point
      ? ["longitude", "latitude"].map { name.prefix { $0 != "_" } + "_" + $0 } : [name]
  }
}
