package import BeaconContract
import Foundation
import RestMapping

/// Writes beacons a few at a time, in forms that `FileReader` reads back to the same registry.
///
///     var writer = BeaconWriter(format: .csv)
///     for page in pages { try output.write(writer.bytes(for: page)) }
///     try output.write(writer.ending())
package struct BeaconWriter: Sendable {
  package enum Format: String, CaseIterable, Sendable {
    case csv, geojson, json
  }

  private struct Feature: Encodable {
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

  private let format: Format
  private let updateSeq: Int?
  private let hasDistances: Bool
  private var hasBegun = false

  /// - Parameters:
  ///   - updateSeq: Leads the rows of the `json` format.
  ///   - hasDistances: Adds a `distance` column to CSV.
  package init(format: Format, updateSeq: Int? = nil, hasDistances: Bool = false) {
    self.format = format
    self.updateSeq = updateSeq
    self.hasDistances = hasDistances
  }

  package mutating func bytes(for beacons: some Sequence<Beacon>) throws -> [UInt8] {
    var text = ""
    for beacon in beacons {
      text += hasBegun ? (format == .csv ? "" : ",\n") : beginning
      hasBegun = true
      switch format {
      case .csv: text += SpreadsheetText.line(cells(of: beacon))
      case .json: text += try json(beacon)
      case .geojson: text += try json(Feature(beacon: beacon))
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
      "uuid,major,minor,name,latitude,longitude,floor,status,source,accuracy,sightings,first_seen,"
        + "last_seen,battery,flags,heard_at,properties\(hasDistances ? ",distance" : "")\n"
    case .json: "{\(updateSeq.map { "\"update_seq\":\($0)," } ?? "")\"rows\":[\n"
    case .geojson: "{\"type\":\"FeatureCollection\",\"features\":[\n"
    }
  }

  private func cells(of beacon: Beacon) -> [String] {
    func number(_ value: Double?) -> String { value.map { JSONNumber($0).description } ?? "" }
    func time(_ date: Date?) -> String { date.map(ISO8601.string(from:)) ?? "" }
    func text(_ text: String?) -> String { SpreadsheetText.guarded(text ?? "") }
    let properties =
      beacon.properties.isEmpty ? "" : JSONValue.object(beacon.properties).description
    let cells: [String] = [
      beacon.id.uuid.lowercased, "\(beacon.id.major)", "\(beacon.id.minor)", text(beacon.name),
      number(beacon.coordinate?.latitude), number(beacon.coordinate?.longitude), text(beacon.floor),
      beacon.status.rawValue, beacon.source?.rawValue ?? "", number(beacon.accuracy),
      "\(beacon.sightings)", time(beacon.firstSeen), time(beacon.lastSeen),
      beacon.battery?.description ?? "", text(beacon.flags.map(\.rawValue).joined(separator: " ")),
      beacon.heardAt.map { "POINT(\(number($0.longitude)) \(number($0.latitude)))" } ?? "",
      Self.escapingControls(in: properties),
    ]
    return cells + (hasDistances ? [number(beacon.distance)] : [])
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
