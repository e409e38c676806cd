import Foundation
package import RestMapping

/// Writes beacons a few at a time, in forms that `beacon import` reads back to the same registry.
///
///     var writer = BeaconWriter(format: .csv)
///     for page in pages { try output.write(writer.bytes(for: page)) }
///     try output.write(writer.ending())
package struct BeaconWriter: Sendable {
  package enum Format: String, CaseIterable, Sendable {
    case csv, geojson, json
  }

  package typealias Projection = @Sendable (Beacon) throws -> PlanPoint?

  private struct GeoJSONFeature: Encodable {
    private enum CodingKeys: CodingKey { case type, id, geometry, properties, distance }

    let beacon: Beacon

    func encode(to encoder: any Encoder) throws {
      var feature = encoder.container(keyedBy: CodingKeys.self)
      try feature.encode("Feature", forKey: .type)
      try feature.encode(beacon.id, forKey: .id)
      try feature.encode(beacon.coordinate.map(Geometry.init), forKey: .geometry)
      try feature.encode(Beacon.Value(beacon), forKey: .properties)
      try feature.encodeIfPresent(beacon.distance, forKey: .distance)
    }
  }

  /// Scripts read CSV by position, so these keep their places and newer fields follow them.
  private static let firstColumns = [
    "uuid", "major", "minor", "name", "latitude", "longitude", "floor", "status", "source",
    "accuracy", "sightings", "first_seen", "last_seen", "battery", "flags", "heard_at",
    "properties",
  ]
  package static let laterColumns = BeaconField.all.map(\.name)
    .filter { !firstColumns.contains($0) && $0 != "photo" }

  private let format: Format
  private let updateSeq: Int?
  private let columns: [String]
  private let point: Projection?
  private let properties: PropertyColumns
  private var hasBegun = false

  /// - Parameters:
  ///   - updateSeq: Leads the rows of the `json` format.
  ///   - hasDistances: Adds a `distance` column to CSV.
  ///   - point: Gives CSV the columns `x` and `y` in place of degrees.
  ///   - properties: Follow the other columns of CSV.
  package init(
    format: Format, updateSeq: Int? = nil, hasDistances: Bool = false, point: Projection? = nil,
    properties: PropertyColumns = PropertyColumns()
  ) {
    (self.format, self.updateSeq, self.point) = (format, updateSeq, point)
    self.properties = properties
    let renamed = point == nil ? [:] : ["latitude": "x", "longitude": "y"]
    columns =
      Self.firstColumns.map { renamed[$0] ?? $0 } + (hasDistances ? ["distance"] : [])
      + Self.laterColumns
  }

  package mutating func bytes(for beacons: some Sequence<Beacon>) throws -> [UInt8] {
    var text = ""
    for beacon in beacons {
      text += hasBegun ? (format == .csv ? "" : ",\n") : beginning
      hasBegun = true
      switch format {
      case .csv: text += try SpreadsheetText.line(cells(of: beacon))
      case .json: text += try json(beacon)
      case .geojson: text += try json(GeoJSONFeature(beacon: beacon))
      }
    }
    return Array(text.utf8)
  }

  /// What completes the file, also when it has no beacons.
  package func ending() -> [UInt8] {
    let end = format == .csv ? "" : hasBegun ? "\n]}\n" : "]}\n"
    return Array(((hasBegun ? "" : beginning) + end).utf8)
  }

  private var beginning: String {
    switch format {
    case .csv:
      SpreadsheetText.line(
        columns + [ExportStamp.column] + properties.names.map { PropertyColumns.prefix + $0 })
    case .json: "{\(updateSeq.map { "\"update_seq\":\($0)," } ?? "")\"rows\":[\n"
    case .geojson: "{\"type\":\"FeatureCollection\",\"features\":[\n"
    }
  }

  private func cells(of beacon: Beacon) throws -> [String] {
    let axes = try point?(beacon).map { ["x": $0.x, "y": $0.y] }
    var rest = beacon
    let own = properties.takeCells(from: &rest)
    let stamp = JSONValue.string(ExportStamp(of: beacon).description)
    let fixed = columns.map { axes?[$0]?.fieldValue?.cell ?? rest.cell($0) }
    return (fixed + [stamp] + own).map { cell in
      cell?.string.map(SpreadsheetText.guarded) ?? cell?.description ?? ""
    }
  }

  private func json(_ value: some Encodable) throws -> String {
    Self.escapingControls(in: String(decoding: try Mapper().encode(value), as: UTF8.self))
  }

  /// JSON may hold these bare, where they would steer a terminal. Escaped, they mean the same.
  package static func escapingControls(in json: String) -> String {
    guard json.utf8.contains(where: { $0 >= 0x7F }) else { return json }
    var safe = ""
    for scalar in json.unicodeScalars {
      let code = scalar.value
      if (0x7F...0x9F).contains(code) || code & ~1 == 0x2028 || scalar.properties.isBidiControl {
        safe += "\\u" + [UInt8(code >> 8), UInt8(code & 0xFF)].hex
      } else {
        safe.unicodeScalars.append(scalar)
      }
    }
    return safe
  }
}

extension Beacon {
  /// What a table of beacons has in the column of that name.
  package func cell(_ column: String) -> JSONValue? {
    let value: FieldValue? =
      switch column {
      case "uuid": .text(id.uuid.lowercased)
      case "major": .integer(Int(id.major))
      case "minor": .integer(Int(id.minor))
      case "latitude": coordinate?.latitude.fieldValue
      case "longitude": coordinate?.longitude.fieldValue
      case "distance": distance.fieldValue
      default: BeaconField.named(column).flatMap { self[$0] }
      }
    return value?.cell
  }
}
